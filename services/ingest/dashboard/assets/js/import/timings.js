// Where the time went, and what to look at.

import { h } from "../core/dom.js";
import { duration, sum } from "../core/format.js";
import { elapsed } from "../core/imports.js";
import { waitOf } from "../core/waits.js";
import { card } from "../parts/layout.js";

const PHASE_TIMES = ["staging", "committing", "total"];
/** Below this, nobody asks why it was slow. */
const BRIEF_MS = 2000;
const MOST_BARS = 6;

/** @type {Record<string, string[] | undefined>} */
const TASKS = {
  parse: ["Parsing the file", "give the consumers more cores"],
  stage: ["Saving checked chunks", "look at the target's SQL and the network to the database"],
  duplicates: ["Finding repeated keys", "sort the file by its key"],
  load: ["Reading chunks back", "look at the database's cache and the network to it"],
  lookup: ["Looking up names", "index the lookups' columns of names"],
  prescan: ["Comparing the table with the file", "it is quicker than looking for each record"],
  isolate: ["Finding refused records", "fix the rejects' causes in the file"],
  delete: ["Deleting rows", "index the foreign keys that refer to the table"],
  journal: ["Keeping the journal", "import with journal=false, at the cost of its changes and its undo"],
  undo: ["Taking rows back", "index the foreign keys that refer to the table"],
  finalize: ["The finalize function", "tune that function"],
};

/** @typedef {{label: string, advice: string, ms: number, isWait: boolean}} Cost */

/** @param {string} name @param {number} ms @returns {Cost} */
function cost(name, ms) {
  const [kind, subject] = name.split(/ (.*)/);
  if (kind === "wait") return { ...waitOf(subject), ms, isWait: true };
  const writing = [`Writing ${subject}`, "look at that table's indexes, triggers and foreign keys"];
  const [label, remedy] = kind === "write" ? writing : (TASKS[name] ?? [name]);
  return { label, advice: remedy ? `To go faster, ${remedy}.` : "", ms, isWait: false };
}

/** @param {Cost[]} costs */
const total = (costs) => sum(costs.map(({ ms }) => ms));

/** @param {Import} item */
export function timings(item) {
  const costs = Object.entries(item.timings_ms)
    .flatMap(([name, ms]) => (ms && !PHASE_TIMES.includes(name) ? cost(name, ms) : []))
    .sort((a, b) => b.ms - a.ms);
  if (costs.length === 0) return null;
  const rest = { label: "Everything else", ms: total(costs.slice(MOST_BARS - 1)), isWait: false };
  const shown = costs.length > MOST_BARS ? [...costs.slice(0, MOST_BARS - 1), rest] : costs;
  const bars = shown.map(({ label, ms, isWait }) =>
    h(
      "li",
      { key: label, class: isWait && "wait", "--share": `${(100 * ms) / total(costs)}%` },
      h("span", {}, label),
      h("span.took", {}, duration(ms)),
    ),
  );
  const [finding, advice] = verdict(item, costs);
  return card(
    "time",
    "Where the time went",
    null,
    h("p.verdict", {}, h("strong", {}, finding), " ", advice),
    h("ul.tasks", {}, bars),
    h("p.hint", {}, "Work is summed over chunks that run at once, so it can exceed the clock."),
  );
}

/** A finding, and what to do about it. @param {Import} item @param {Cost[]} costs Largest first. */
function verdict(item, costs) {
  const clock = elapsed(item);
  const [waits, tasks] = [costs.filter(({ isWait }) => isWait), costs.filter(({ isWait }) => !isWait)];
  if (item.waiting) return [`${waitOf(item.waiting.reason).label} now.`, "A wait is counted here once it ends."];
  if (total(waits) > clock / 3 || tasks.length === 0) {
    return [`${waits[0].label} took ${duration(waits[0].ms)} of ${duration(clock)}.`, waits[0].advice];
  }
  if (item.status === "committing" && item.single_transaction) {
    return ["It is writing in one transaction.", "That time is counted here once it ends."];
  }
  if (clock > BRIEF_MS && total(costs) < clock / 3) {
    const causes = "It shared its consumers with other imports, its file was slow to read, or work was rolled back.";
    return [`Its own work explains only ${duration(total(tasks))} of ${duration(clock)}.`, causes];
  }
  const share = Math.round((100 * tasks[0].ms) / total(tasks));
  return [`${tasks[0].label} took ${share}% of the work.`, clock > BRIEF_MS ? tasks[0].advice : ""];
}
