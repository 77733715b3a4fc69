// Fetches an ended import's changes: their summary, and the first of those that the filters let through.

import { importPath, request, requestLines } from "../core/api.js";
import { hasEnded, wroteRows } from "../core/imports.js";
import { poll, within } from "../core/poll.js";
import { given } from "../parts/options.js";
import { readChange } from "./read.js";

const LOOK_MS = 100;

export class Journal {
  /** @type {Summary | null} */
  summary = null;
  /** Those of the last answer, which stay on show until the next. @type {Change[]} */
  changes = [];
  hasMore = false;
  isLoading = true;
  /** Why there is nothing to show. @type {import("../core/problem.js").Problem | null} */
  problem = null;
  filters = { file: "", table: "", action: "", column: "" };
  /** Each table's columns in the changes read so far. @type {Map<string, Set<string>>} */
  #seen = new Map();
  #path;
  #signal;
  /** @type {AbortController | undefined} */
  #asking;

  /** @param {import("../import/follower.js").Follower} follower @param {number} limit @param {AbortSignal} signal */
  constructor(follower, limit, signal) {
    this.limit = limit;
    this.#path = `${importPath(follower.id)}/changes`;
    this.#signal = signal;
    const step = async () => {
      const { item, problem } = follower;
      if (problem) return null;
      if (!item || !hasEnded(item)) return LOOK_MS;
      if (!mayHaveChanges(item)) return null;
      this.summary = await request(`${this.#path}/summary`, { signal });
      this.load();
      return null;
    };
    poll(signal, step, (problem) => this.#refused(problem));
  }

  get query() {
    return given(Object.entries(this.filters));
  }

  /** Those known to have changes, in the chosen table or in any. The summary names only those of updates. */
  get columns() {
    const { table } = this.filters;
    const chosen = Object.entries(this.summary?.tables ?? {}).filter(([name]) => !table || name === table);
    const names = chosen.flatMap(([name, rows]) => [...Object.keys(rows.columns), ...(this.#seen.get(name) ?? [])]);
    return [...new Set(names)].sort();
  }

  /** Drops any request under way, so that a slow answer cannot replace a later one. */
  load() {
    this.#asking?.abort();
    this.#asking = within(this.#signal);
    const [{ signal }, { limit }] = [this.#asking, this];
    const query = { ...this.query, limit: String(limit + 1) };
    const step = async () => {
      const lines = await requestLines(this.#path, { query, signal });
      if (signal.aborted) return null;
      this.changes = lines.slice(0, limit).map(readChange);
      for (const { table, old, new: now } of this.changes) {
        this.#seen.set(table, new Set([...(this.#seen.get(table) ?? []), ...old.keys(), ...now.keys()]));
      }
      [this.hasMore, this.isLoading] = [lines.length > limit, false];
      return null;
    };
    [this.isLoading, this.problem] = [true, null];
    poll(signal, step, (problem) => this.#refused(problem));
  }

  /** @param {import("../core/problem.js").Problem} problem */
  #refused(problem) {
    [this.problem, this.isLoading] = [problem, false];
  }
}

/** @param {Import} item */
export const mayHaveChanges = (item) => item.status === "completed" || (hasEnded(item) && wroteRows(item));
