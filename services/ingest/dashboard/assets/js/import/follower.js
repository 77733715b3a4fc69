// Follows one import, and works out its pace.

import { importPath, request } from "../core/api.js";
import { doneInPhase, hasEnded } from "../core/imports.js";
import { remember } from "../core/origins.js";
import { poll } from "../core/poll.js";

const RUNNING_MS = 700;
/** Of an ended import only `undoable` changes, but the token and the connection may too. */
const ENDED_MS = 10_000;
const RATE_WINDOW_MS = 20_000;

export class Follower {
  /** @type {Import | null} */
  item = null;
  /** Why it cannot be followed. @type {import("../core/problem.js").Problem | null} */
  problem = null;
  /** Of its present phase. @type {{at: number, done: number}[]} */
  #samples = [];

  /** @param {string} id @param {AbortSignal} signal */
  constructor(id, signal) {
    this.id = id;
    const step = async () => {
      /** @type {Import} */
      const item = await request(importPath(id), { signal });
      const at = performance.now();
      const recent = this.#samples.filter((old) => item.status === this.item?.status && at - old.at < RATE_WINDOW_MS);
      this.#samples = [...recent, { at, done: doneInPhase(item) }];
      this.item = item;
      remember(item);
      return hasEnded(item) ? ENDED_MS : RUNNING_MS;
    };
    poll(signal, step, (problem) => ([this.item, this.problem] = [null, problem]));
  }

  /** Records a second in this phase, lately. Null while it waits, or if it is too early to say. */
  rate() {
    const [first, last] = [this.#samples.at(0), this.#samples.at(-1)];
    if (!first || !last || this.item?.waiting) return null;
    const [moved, ms] = [last.done - first.done, last.at - first.at];
    if (moved > 0) return (1000 * moved) / ms;
    return ms > RATE_WINDOW_MS / 2 ? 0 : null;
  }
}
