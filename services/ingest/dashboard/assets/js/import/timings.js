// Where the time went, and what to look at.

import { h } from "../core/dom.js";
import { duration, sum } from "../core/format.js";
import { elapsed, hasEnded, isWhole } from "../core/imports.js";
import { card } from "../parts/layout.js";

const BY_THE_CLOCK = ["staging", "committing", "total"];
/** Below this, nobody asks why it was slow. */
const BRIEF_MS = 2000;

/** @type {Record<string, string[] | undefined>} */
const TASKS = {
  parse: ["Parsing the file", "To go faster, give the consumers more cores."],
  stage: ["Saving checked chunks", "To go faster, look at the database's WAL disk and the network to it."],
  load: ["Reading chunks back", "To go faster, look at the database's cache and the network to it."],
  finalize: ["The finalize function", "To go faster, tune that function."],
};

/** @param {string} task */
function explain(task) {
  const advice = "To go faster, look at that table's indexes, triggers, foreign keys and locks.";
  return task.startsWith("write ") ? [`Writing ${task.slice(6)}`, advice] : (TASKS[task] ?? [task, ""]);
}

/** @param {Import} item */
export function timings(item) {
  const tasks = Object.entries(item.timings_ms)
    .filter(([task]) => !BY_THE_CLOCK.includes(task))
    .map(([task, ms = 0]) => ({ task, ms }))
    .sort((a, b) => b.ms - a.ms);
  const work = sum(tasks.map(({ ms }) => ms));
  if (work === 0) return null;
  const bars = tasks.map(({ task, ms }) =>
    h(
      "li",
      { key: task, "--share": `${(100 * ms) / work}%` },
      h("span", {}, explain(task)[0]),
      h("span.took", {}, duration(ms)),
    ),
  );
  return card(
    "time",
    "Where the time went",
    null,
    h("p.verdict", {}, verdict(item, tasks[0], work)),
    h("ul.tasks", {}, bars),
    h("p.hint", {}, "Consumers' working time, summed over chunks. Chunks run at once, so it can exceed the clock's."),
  );
}

/** @param {Import} item @param {{task: string, ms: number}} largest @param {number} work @returns {Child} */
function verdict(item, largest, work) {
  const clock = elapsed(item);
  if (item.status === "committing" && isWhole(item)) {
    return "It is writing in one transaction, whose time is counted when that ends. So far:";
  }
  if (clock > BRIEF_MS && work < clock / 3) {
    const { staging = 0, committing = 0 } = item.timings_ms;
    const before = staging > committing && item.status !== "committing";
    const cause = before
      ? "The rest went before committing began: on an earlier import, or on waiting for a consumer."
      : "The rest went on waiting for a free consumer or a lock, or on work that did not commit.";
    return [
      h("strong", {}, "Mostly waiting. "),
      `Consumers worked on it for ${duration(work)} of ${duration(clock)}. `,
      item.waiting && !hasEnded(item) ? "The notice above says what it waits for now." : cause,
    ];
  }
  const [label, advice] = explain(largest.task);
  const share = Math.round((100 * largest.ms) / work);
  return [h("strong", {}, `${label} took ${share}% of the work. `), clock > BRIEF_MS && advice];
}
