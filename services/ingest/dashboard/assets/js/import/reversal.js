// An undo or a removal: its dry run, and then its start.

import { importPath, newKey, request } from "../core/api.js";
import { redraw } from "../core/dom.js";
import { linkTo } from "../core/imports.js";
import { within } from "../core/poll.js";
import { Problem } from "../core/problem.js";
import { DryRun } from "./dry-run.js";

export class Reversal {
  /** @type {DryRun | null} */
  dryRun = null;
  /** Why the dry run, or the last attempt to start, made no import. @type {Problem | null} */
  problem = null;
  isStarting = false;
  /** Every attempt to start carries this key, so only one can succeed. */
  #key = newKey();
  #life;

  /** @param {"undo" | "remove"} route @param {string} id Of the import to take back. @param {AbortSignal} signal */
  constructor(route, id, signal) {
    this.route = route;
    this.id = id;
    this.#life = within(signal);
  }

  async begin() {
    try {
      this.dryRun = await DryRun.begin(this.#path, {}, this.#life.signal, "reversal-");
    } catch (error) {
      this.problem = Problem.from(error);
    }
    redraw();
  }

  async start() {
    if (this.isStarting) return;
    [this.isStarting, this.problem] = [true, null];
    redraw();
    try {
      const call = { method: "POST", key: this.#key, signal: this.#life.signal };
      location.hash = linkTo((await request(this.#path, call)).id);
    } catch (error) {
      [this.isStarting, this.problem] = [false, Problem.from(error)];
      redraw();
    }
  }

  end() {
    this.#life.abort();
  }

  get #path() {
    return `${importPath(this.id)}/${this.route}`;
  }
}
