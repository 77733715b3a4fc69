// One draft's dry run, and then its start. Any change to the draft ends the trial.

import { importPath, newKey, request, upload } from "../core/api.js";
import { redraw } from "../core/dom.js";
import { hasEnded, linkTo } from "../core/imports.js";
import { within } from "../core/poll.js";
import { Problem } from "../core/problem.js";
import { Follower } from "../import/follower.js";
import { Rejects } from "../import/rejects.js";
import { Remedy } from "../parts/options.js";

export class Trial {
  /** The bytes sent, while the file is on its way. @type {number | null} */
  sent = null;
  /** Why the last upload made no import. @type {Problem | null} */
  problem = null;
  /** @type {{id: string, follower: Follower, rejects: Rejects} | null} */
  dryRun = null;
  remedy = new Remedy("error");
  /** Every attempt to start carries this key, so only one can succeed. */
  #key = newKey();
  #life;
  #query;

  /** @param {File} file @param {import("./draft.js").Draft} draft @param {AbortSignal} signal */
  constructor(file, draft, signal) {
    this.file = file;
    this.terms = draft.terms();
    this.#query = draft.query();
    this.#life = within(signal);
  }

  get signal() {
    return this.#life.signal;
  }

  get isStarting() {
    return this.dryRun !== null && this.sent !== null;
  }

  get isBusy() {
    const { item, error } = this.dryRun?.follower ?? {};
    return this.sent !== null || (this.dryRun !== null && !error && !(item && hasEnded(item)));
  }

  async begin() {
    const item = await this.#send({ ...this.#query, dry_run: "true" }, newKey());
    if (item) {
      const follower = new Follower(item.id, this.signal);
      this.dryRun = { id: item.id, follower, rejects: new Rejects(follower, this.signal) };
    }
    redraw();
  }

  async start() {
    if (this.sent !== null) return;
    const item = await this.#send(this.#query, this.#key);
    if (item) location.hash = linkTo(item.id);
    else redraw();
  }

  end() {
    // A dry run holds locks, so one that nobody wants is stopped. If that fails, it ends by itself.
    if (this.dryRun && this.isBusy && !this.isStarting) {
      request(`${importPath(this.dryRun.id)}/cancel`, { method: "POST" }).catch(() => {});
    }
    this.#life.abort();
  }

  /** @param {Texts} query @param {string} key */
  async #send(query, key) {
    [this.sent, this.problem] = [0, null];
    redraw();
    try {
      return await upload(this.file, { query, key, signal: this.signal }, (bytes) => {
        this.sent = Math.min(bytes, this.file.size);
        redraw();
      });
    } catch (error) {
      this.problem = (await unreadable(this.file)) ?? Problem.from(error);
      return null;
    } finally {
      this.sent = null;
    }
  }
}

/** A browser will not read a file that has changed since it was chosen, and blames the network. @param {File} file */
async function unreadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
    return null;
  } catch {
    return new Problem(400, "file_changed", "The file has changed or cannot be read. Choose it again.");
  }
}
