// One draft's dry run, and then its start. Any change to the draft ends the trial.

import { importPath, newKey, request, upload } from "../core/api.js";
import { redraw } from "../core/dom.js";
import { linkTo, sameTarget } from "../core/imports.js";
import { within } from "../core/poll.js";
import { Problem } from "../core/problem.js";
import { DryRun } from "../import/dry-run.js";
import { Remedy } from "../parts/options.js";

export class Trial {
  /** The bytes sent, while the file is on its way. @type {number | null} */
  sent = null;
  /** Why the upload, or the last attempt to start, made no import. @type {Problem | null} */
  problem = null;
  /** @type {DryRun | null} */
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
    return this.sent !== null || this.isStarting || Boolean(this.dryRun?.isRunning);
  }

  /** Its file went with it, so there is nothing to start. */
  get isPurged() {
    return [this.problem, this.dryRun?.follower.problem].some((problem) => problem?.code === "unknown_import");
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
      this.dryRun = new DryRun(id, this.signal);
    } catch (error) {
      this.problem = (await unreadable(this.file)) ?? Problem.from(error);
    }
    this.sent = null;
    redraw();
  }

  /** Retries the dry run with `dry_run` taken back, which imports the very bytes that were tried, by the same target. */
  async start() {
    const item = this.dryRun?.follower.item;
    if (!item || this.isStarting) return;
    [this.isStarting, this.problem] = [true, null];
    redraw();
    const call = { method: "POST", query: { dry_run: "", ...sameTarget(item) }, key: this.#key, signal: this.signal };
    try {
      location.hash = linkTo((await request(`${importPath(item.id)}/retry`, call)).id);
    } catch (error) {
      [this.isStarting, this.problem] = [false, Problem.from(error)];
      redraw();
    }
  }

  end() {
    this.dryRun?.stop();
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
