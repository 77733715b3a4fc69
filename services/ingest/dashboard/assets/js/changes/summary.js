// Changes in counts, by table and column.

import { labelOf, say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { count, number, sum } from "../core/format.js";
import { isDryRun } from "../core/imports.js";
import { notice } from "../parts/notice.js";

const MOST_CLEARED = 5;

/** Each action, and its count in a summary. */
export const ACTIONS = /** @type {const} */ ([
  ["insert", "inserted"],
  ["update", "updated"],
  ["delete", "deleted"],
]);

/** The changes of one table and action. An empty name means any. @param {Summary} summary */
export function total({ tables }, table = "", action = "") {
  const counted = ACTIONS.filter(([name]) => !action || name === action);
  const chosen = Object.entries(tables).filter(([name]) => !table || name === table);
  return sum(chosen.flatMap(([, rows]) => counted.map(([, outcome]) => rows[outcome])));
}

/** @param {Summary} summary */
export function summaryList({ tables }) {
  const items = Object.entries(tables).map(([name, rows]) => {
    const done = ACTIONS.filter(([, outcome]) => rows[outcome] > 0);
    const counts = done.map(([, outcome]) => `${number(rows[outcome])}\u00a0${outcome}`).join(" · ");
    const columns = Object.entries(rows.columns)
      .sort(([, a], [, b]) => b.cleared - a.cleared || b.changed - a.changed)
      .map(([column, { changed, cleared }]) =>
        h(
          "li",
          { class: cleared > 0 && "cleared" },
          h("code", {}, column),
          ` ${number(changed)} changed`,
          cleared > 0 && [", ", h("strong", {}, `${number(cleared)}\u00a0cleared`)],
        ),
      );
    const list = columns.length > 0 && h("ul.chips", {}, columns);
    return counts && h("li", {}, h("p", {}, h("strong", {}, name), " ", h("span.quiet", {}, counts)), list);
  });
  return h("ul.summary", {}, items);
}

/** Values that became NULL, the commonest harm of a wrong file. @param {Summary} summary @param {Import} item */
export function clearedNotice({ tables }, item) {
  const found = Object.entries(tables)
    .flatMap(([table, rows]) =>
      Object.entries(rows.columns).map(([column, { cleared }]) => ({ table, column, cleared })),
    )
    .filter(({ cleared }) => cleared > 0)
    .sort((a, b) => b.cleared - a.cleared);
  const lines = found
    .slice(0, MOST_CLEARED)
    .map(({ table, column, cleared }) =>
      h(
        "li",
        {},
        say(h("code", {}, column), labelOf(column)),
        " in ",
        h("strong", {}, count(cleared, "row")),
        say(` of ${table}`, null),
      ),
    );
  const more = found.length > MOST_CLEARED && h("li", {}, `and ${count(found.length - MOST_CLEARED, "more column")}`);
  const title = `This ${isDryRun(item) ? "would clear" : "cleared"} values${say(" to NULL", "")}`;
  return found.length > 0 && notice("warning", { class: "clears" }, title, h("ul", {}, lines, more));
}
