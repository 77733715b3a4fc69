// The boxes that pages are built of.

import { h } from "../core/dom.js";
import { outage } from "../core/poll.js";

/** @param {string} id @param {string} title @param {Child} aside @param {Child[]} body */
export const card = (id, title, aside, ...body) =>
  h(
    "section.card",
    { id, "aria-labelledby": `${id}-title` },
    h("div.heading", {}, h("h2", { id: `${id}-title` }, title), aside),
    body,
  );

/** @param {string} title @param {Child} text @param {Child[]} more */
export const empty = (title, text, ...more) =>
  h("div.card.empty", {}, h("h2", {}, title), text && h("p.quiet", {}, text), more);

export const loading = () => h("p.end", {}, outage() ? "This will load once Longshore is back." : "Loading…");

/** @param {string} label @param {string} value @param {Child} [note] @param {string} [kind] */
export const figure = (label, value, note, kind) =>
  h(
    "div",
    { class: kind },
    h("dt", {}, label),
    h("dd.value", { "--letters": value.length }, value),
    note && h("dd.note", {}, note),
  );

/** The first cell of each row names it. On a small screen, each other shows its own head. @param {string[]} heads @param {Child[][]} rows */
export const table = (heads, rows) =>
  h(
    "table.tally",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        heads.map((head) => h("th", { scope: "col" }, head)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map(([name, ...cells]) =>
        h(
          "tr",
          {},
          h("th", { scope: "row" }, name),
          cells.map((cell, place) => h("td", { "data-head": heads[place + 1] }, cell)),
        ),
      ),
    ),
  );

/** With no total there is no share to show. @param {string} label @param {number} done @param {number | null} total */
export function meter(label, done, total) {
  const share = total === null ? null : Math.floor(100 * (total ? Math.min(1, done / total) : 1));
  const props = { role: "progressbar", "aria-label": label, "aria-valuenow": share, "--share": `${share ?? 0}%` };
  return h("div.meter", props);
}
