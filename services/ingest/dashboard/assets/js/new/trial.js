// One draft's dry run, and then its start. Any change to the draft ends the trial.

import { importPath, newKey, request } from "../core/api.js";
import { redraw } from "../core/dom.js";
import { sameTarget } from "../core/imports.js";
import { poll, within } from "../core/poll.js";
import { Problem } from "../core/problem.js";
import { DryRun } from "../import/dry-run.js";
import { Remedy } from "../parts/options.js";

const LOOK_MS = 1000;

export class Trial {
  /** Why the dry run, or the last attempt to start, made no import. @type {Problem | null} */
  problem = null;
  /** @type {DryRun | null} */
  dryRun = null;
  isStarting = false;
  remedy = new Remedy("error");
  /** Every attempt to start carries this key, so only one can succeed. */
  #key = newKey();
  #draft;
  #life;

  /** @param {import("./draft.js").Draft} draft @param {AbortSignal} signal */
  constructor(draft, signal) {
    this.terms = draft.terms();
    this.#draft = draft;
    this.#life = within(signal);
  }

  get signal() {
    return this.#life.signal;
  }

  get isBusy() {
    return this.isStarting || (this.dryRun?.isRunning ?? !this.problem);
  }

  get isPurged() {
    return [this.problem, this.dryRun?.follower.problem].some((problem) => problem?.code === "unknown_import");
  }

  /** @param {Texts} query */
  async begin(query) {
    try {
      const upload = this.#draft.upload?.id ?? "";
      this.dryRun = await DryRun.begin("imports", { query: { ...query, upload } }, this.signal);
    } catch (error) {
      this.problem = Problem.from(error);
    }
    redraw();
  }

  /**
   * Retries the dry run for real, which imports the very bytes that were tried, by the same target.
   * @returns {Promise<Import | null>}
   */
  async start() {
    const item = this.dryRun?.follower.item;
    if (!item || this.isStarting) return null;
    const earlier = this.#draft.starting;
    [this.isStarting, this.problem, this.#draft.starting] = [true, null, item.id];
    redraw();
    const query = { dry_run: "false", ...sameTarget(item) };
    try {
      return await request(`${importPath(item.id)}/retry`, { method: "POST", query, key: this.#key });
    } catch (error) {
      [this.isStarting, this.problem] = [false, Problem.from(error)];
      if (!this.problem.isPassing) this.#draft.starting = earlier;
      redraw();
      return null;
    }
  }

  end() {
    this.#life.abort();
  }
}

/**
 * Looks for the import that a start with no answer may have made, for as long as the draft knows of one.
 * @param {import("./draft.js").Draft} draft @param {AbortSignal} signal @param {(item: Import) => void} onFound
 */
export function findLostStart(draft, signal, onFound) {
  const step = async () => {
    const id = draft.starting;
    /** @type {Relatives | null} */
    const related = id && (await request(`${importPath(id)}/related`, { signal }).catch(unlessGone));
    const started = related?.later.find((other) => other.retry_of === id);
    if (!started) return LOOK_MS;
    onFound(started);
    return null;
  };
  /** @param {Problem} problem */
  const unlessGone = (problem) => {
    if (problem.code !== "unknown_import") throw problem;
    return (draft.starting = null);
  };
  poll(signal, step, () => (draft.starting = null));
}
