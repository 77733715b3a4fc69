// What became of the records, the rows and the names.

import { audience, say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { hasEnded, isDryRun, isPartlyRead } from "../core/imports.js";
import { card, figure, table } from "../parts/layout.js";

/** Each outcome's label, its label in a dry run, and what it means if that is not plain. @type {[Outcome, ...string[]][]} */
const OUTCOMES = [
  ["inserted", "Inserted", "Would insert"],
  ["updated", "Updated", "Would update"],
  ["unchanged", "Unchanged", "Unchanged"],
  ["rejected", "Rejected", "Would reject"],
  ["skipped", "Skipped", "Would skip", "by the mode or a trigger"],
  ["superseded", "Superseded", "Superseded", "by a later record"],
  ["unapplied", "Not written", "Not tried", "as it stopped early"],
];

/** The same for an undo. @type {typeof OUTCOMES} */
const UNDO_OUTCOMES = [
  ["updated", "Taken back", "Would take back"],
  ["unchanged", "Already as before", "Already as before"],
  ["rejected", "Left alone", "Would leave alone"],
  ["unapplied", "Not taken back", "Not tried", "as it stopped early"],
];

/** The same for a customer. @type {typeof OUTCOMES} */
const PLAIN_OUTCOMES = [
  ["inserted", "Added", "Will be added"],
  ["updated", "Updated", "Will be updated"],
  ["unchanged", "Already there", "Already there"],
  ["rejected", "With problems", "With problems"],
  ["skipped", "Left out", "Will be left out", "as they are not needed"],
  ["superseded", "Repeated", "Repeated", "the last one counts"],
  ["unapplied", "Not imported", "Not checked", "as it stopped early"],
];

/** @param {Import} item */
export function counts(item) {
  const figures = (item.undo_of ? UNDO_OUTCOMES : say(OUTCOMES, PLAIN_OUTCOMES)).map(
    ([outcome, label, dryLabel, note]) => {
      const value = outcome === "unapplied" && !hasEnded(item) ? 0 : item.counts[outcome];
      const kind = value ? outcome : "none";
      const isLeast = isPartlyRead(item) && (outcome === "rejected" || outcome === "unapplied");
      if (isLeast)
        return figure(isDryRun(item) ? dryLabel : label, `${number(value)}+`, "it stopped before the file's end", kind);
      return (value > 0 || !note) && figure(isDryRun(item) ? dryLabel : label, number(value), note, kind);
    },
  );
  const isBlank = item.counts.records === 0 && hasEnded(item) && item.status !== "completed";
  return !item.removal_of && !isBlank && h("dl.figures.counts", {}, figures);
}

/** @param {Import} item */
export function rowCounts(item) {
  const tables = Object.entries(item.tables).map(([name, rows]) => [
    name.split(/(?<=\.)/).map((part) => [part, h("wbr")]),
    ...[rows.inserted, rows.updated, rows.deleted].map(cell),
  ]);
  const lookups = Object.entries(item.lookups).map(([name, names]) => [
    name,
    ...[names.matched, names.created, names.missing].map(cell),
  ]);
  return (
    !audience.isCustomer &&
    tables.length + lookups.length > 0 &&
    card(
      "tables",
      isDryRun(item) ? "Rows that would change" : "Rows written",
      null,
      tables.length > 0 && h("div.scrolls", {}, table(["Table", "Inserted", "Updated", "Deleted"], tables)),
      lookups.length > 0 && h("div.scrolls", {}, table(["Lookup", "Matched", "Created", "Missing"], lookups)),
    )
  );
}

/** The rows that a dry run would delete. @param {Import} item */
export function losses(item) {
  const tables = Object.entries(item.tables)
    .filter(([, rows]) => rows.deleted > 0)
    .map(([name, rows]) => h("li", {}, h("strong", {}, count(rows.deleted, "row")), say(` from ${name}`, null)));
  const why =
    "These are rows that the file lacks, and any that go with them. If the data changes first, the number may too.";
  return [h("ul", {}, tables), h("p", {}, why)];
}

/** @param {number} value */
export const cell = (value) => h("span", { class: !value && "quiet" }, number(value));

/** @param {Outcome} outcome @param {Import} item */
export const nameOfOutcome = (outcome, item) =>
  say(OUTCOMES, PLAIN_OUTCOMES).find(([own]) => own === outcome)?.[isDryRun(item) ? 2 : 1] ?? outcome;
