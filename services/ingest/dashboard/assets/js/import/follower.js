// Follows one import.

import { importPath, request } from "../core/api.js";
import { hasEnded } from "../core/imports.js";
import { remember } from "../core/origins.js";
import { poll } from "../core/poll.js";
import { Pace } from "./pace.js";

const RUNNING_MS = 700;
/** Of an ended import only `undoable` changes, but the token and the connection may too. */
const ENDED_MS = 10_000;

export class Follower {
  /** @type {Import | null} */
  item = null;
  /** Why it cannot be followed. @type {import("../core/problem.js").Problem | null} */
  problem = null;
  pace = new Pace();

  /** @param {string} id @param {AbortSignal} signal */
  constructor(id, signal) {
    this.id = id;
    const step = async () => {
      /** @type {Import} */
      const item = await request(importPath(id), { signal });
      this.pace.note(item);
      this.item = item;
      remember(item);
      return hasEnded(item) ? ENDED_MS : RUNNING_MS;
    };
    poll(signal, step, (problem) => ([this.item, this.problem] = [null, problem]));
  }
}
