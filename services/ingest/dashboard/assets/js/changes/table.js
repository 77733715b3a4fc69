// Changes as a table: a group of rows for each, old beside new.

import { fieldOf, labelOf, say } from "../core/audience.js";
import { h, redraw } from "../core/dom.js";
import { count, words } from "../core/format.js";
import { button } from "../parts/controls.js";
import { isLong, value } from "./value.js";

/** Of a row that is inserted or deleted, until it is unfolded. An update shows all that it changed. */
const MOST_COLUMNS = 4;

/** @param {Change[]} changes @param {Set<number>} unfolded The places of those shown in full. @param {string} first A column to put first. */
export function changeTable(changes, unfolded, first) {
  const heads = [say("Column", "Field"), "Old", "New"].map((head) => h("th", { scope: "col" }, head));
  const groups = changes.map((change, place) =>
    group(change, first, unfolded.has(place), () => {
      if (!unfolded.delete(place)) unfolded.add(place);
      redraw();
    }),
  );
  return h("table.diff", { "aria-label": "Changed rows" }, h("thead", {}, h("tr", {}, heads)), groups);
}

/** @param {Change} change @param {string} first @param {boolean} isWhole @param {() => void} toggle */
function group(change, first, isWhole, toggle) {
  const columns = columnsOf(change, first);
  const few = change.action === "update" ? columns : columns.slice(0, MOST_COLUMNS);
  const hidden = columns.length - few.length;
  const isCut = [...change.key.values(), ...few.flatMap((name) => cellsOf(change, name))].some(isLong);
  const label = isWhole
    ? "Show less"
    : hidden
      ? `Show ${count(hidden, say("more column", "more field"))}`
      : "Show in full";
  // A customer knows nothing of a tenant's column.
  const isShown = (/** @type {[string, string]} */ [name]) => say(true, Boolean(fieldOf(name)));
  const key = [...change.key]
    .filter(isShown)
    .map(([name, json]) => h("span", {}, h("code.quiet", {}, labelOf(name)), " ", value(json, isWhole)));
  const title = h(
    "div.change",
    {},
    h(
      "span.action",
      { class: change.action },
      words(change.action === "insert" ? say("insert", "add") : change.action),
    ),
    say(h("span", {}, change.table), null),
    key,
    change.file !== null && h("span.quiet", {}, change.file),
    change.line !== null && h("span.quiet", {}, `line ${change.line}`),
    (hidden > 0 || isCut) && button(label, toggle, { class: "link", "aria-expanded": String(isWhole) }),
  );
  const rows = (isWhole ? columns : few).map((name) => {
    const [before, after] = cellsOf(change, name);
    return h(
      "tr",
      { key: name, class: change.action === "update" && after === "null" && "cleared" },
      h("th", { scope: "row" }, h("code", {}, labelOf(name))),
      h("td.old", {}, value(before, isWhole, after)),
      h("td.now", {}, value(after, isWhole, before)),
    );
  });
  return h("tbody", {}, h("tr", {}, h("th", { scope: "rowgroup", colspan: 3 }, title)), rows);
}

/** @param {Change} change @param {string} name */
const cellsOf = (change, name) => [change.old.get(name), change.new.get(name)];

/** The title has the key already. A soft delete's marks come before the rest of its row. @param {Change} change @param {string} first */
function columnsOf(change, first) {
  const all = [...new Set([...change.new.keys(), ...change.old.keys()])];
  const rest = all.filter((name) => change.action === "update" || !change.key.has(name));
  return rest.toSorted((a, b) => Number(b === first) - Number(a === first));
}
