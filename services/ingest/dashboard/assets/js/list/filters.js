// The list's filters, as in the URL's hash.

import { h, redraw } from "../core/dom.js";
import { words } from "../core/format.js";
import { STATUSES } from "../core/imports.js";
import { button, field, input, select } from "../parts/controls.js";

/** On a phone, all but the search fold away. */
let isFolded = true;

function toggle() {
  isFolded = !isFolded;
  redraw();
}

/** The API's query. Days are the reader's own, and the last one is included. @param {URLSearchParams} filters */
export function queryOf(filters) {
  /** @type {Texts} */
  const query = {};
  for (const [name, value] of filters) {
    if (["q", "status", "target", "client"].includes(name)) query[name] = value.trim();
    if (name !== "since" && name !== "until") continue;
    const day = new Date(`${value}T00:00`);
    if (name === "until") day.setDate(day.getDate() + 1);
    query[name] = day.toJSON() ?? value;
  }
  return query;
}

/**
 * @param {URLSearchParams} filters @param {Me} me @param {string[]} targets
 * @param {(name: string, value: string) => void} set
 */
export function filterBar(filters, me, targets, set) {
  /** @param {string} name @returns {[string, string, (value: string) => void]} */
  const bound = (name) => [`filter-${name}`, filters.get(name) ?? "", (value) => set(name, value)];
  const inUse = [...filters.keys()].filter((name) => name !== "q").length;
  const statuses = [["", "Any"], ...STATUSES.map((status) => [status, words(status)])];
  return h(
    "div.filters",
    { role: "search", class: isFolded && "folded" },
    field("Search", input(...bound("q"), { type: "search", placeholder: "File, id, param or error" })),
    button(inUse ? `Filters (${inUse})` : "Filters", toggle, { class: "unfold", "aria-expanded": String(!isFolded) }),
    field("Status", select(...bound("status"), statuses)),
    field("Target", input(...bound("target"), { list: "targets", placeholder: "Any" })),
    me.admin && field("Client", input(...bound("client"), { placeholder: "Any" })),
    field("From", input(...bound("since"), { type: "date" })),
    field("To", input(...bound("until"), { type: "date" })),
    h(
      "datalist",
      { id: "targets" },
      targets.map((value) => h("option", { value })),
    ),
  );
}
