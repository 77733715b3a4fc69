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
  /** Why the upload, or the last attempt to start, made no import. @type {Problem | null} */
  problem = null;
  /** @type {{id: string, follower: Follower, rejects: Rejects} | null} */
  dryRun = null;
  isStarting = false;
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

  get isBusy() {
    return this.sent !== null || this.isStarting || this.#isRunning;
  }

  /** Its file went with it, so there is nothing to start. */
  get isPurged() {
    return [this.problem, this.dryRun?.follower.problem].some((problem) => problem?.code === "unknown_import");
  }

  get #isRunning() {
    const { item, problem } = this.dryRun?.follower ?? {};
    return this.dryRun !== null && !problem && !(item && hasEnded(item));
  }

  async begin() {
    const call = { query: { ...this.#query, dry_run: "true" }, key: newKey(), signal: this.signal };
    /** @param {number} bytes */
    const onSent = (bytes) => {
      this.sent = Math.min(bytes, this.file.size);
      redraw();
    };
    onSent(0);
    try {
      const { id } = await upload(this.file, call, onSent);
      const follower = new Follower(id, this.signal);
      this.dryRun = { id, follower, rejects: new Rejects(follower, this.signal) };
    } catch (error) {
      this.problem = (await unreadable(this.file)) ?? Problem.from(error);
    }
    this.sent = null;
    redraw();
  }

  /** Retries the dry run with `dry_run` taken back, which imports the very bytes that were tried. */
  async start() {
    if (!this.dryRun || this.isStarting) return;
    [this.isStarting, this.problem] = [true, null];
    redraw();
    const call = { method: "POST", query: { dry_run: "" }, key: this.#key, signal: this.signal };
    try {
      location.hash = linkTo((await request(`${importPath(this.dryRun.id)}/retry`, call)).id);
    } catch (error) {
      [this.isStarting, this.problem] = [false, Problem.from(error)];
      redraw();
    }
  }

  end() {
    // A dry run holds locks, so one that nobody wants is stopped. If that fails, it ends by itself.
    if (this.dryRun && this.#isRunning) {
      request(`${importPath(this.dryRun.id)}/cancel`, { method: "POST" }).catch(() => {});
    }
    this.#life.abort();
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
