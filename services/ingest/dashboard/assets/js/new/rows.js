// A file's first rows, as they were read.

import { say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { rejectText } from "../core/plain.js";

/** @param {Preview} preview */
export function firstRows({ fields, rows }) {
  if (rows.length === 0) return null;
  const hasLines = rows.every(({ line }, place) => line !== null && line !== rows[place - 1]?.line);
  const heads = [hasLines ? "Line" : "Record", ...fields.map(({ name }) => name || "(no name)")];
  const body = rows.map(({ line, values, read, reject }, place) => {
    const cells = values.map((text, at) => {
      const value = new Map(Object.entries(read)).get(fields[at].columns[0]);
      const isTurned = value !== undefined && value !== text?.trim();
      return h(
        "td",
        { class: fields[at].use === "dropped" && "quiet" },
        text,
        isTurned && h("div.read", {}, `→ ${value}`),
      );
    });
    return [
      h("tr", { class: reject && "refused" }, h("th", { scope: "row" }, String(hasLines ? line : place + 1)), cells),
      reject &&
        h(
          "tr.why",
          {},
          h("td"),
          h(
            "td",
            { colspan: fields.length },
            rejectText(
              "invalid_value",
              reject.replace(/^"[^"]*": /, (column) => say(column, "")),
            ),
          ),
        ),
    ];
  });
  return h(
    "div.scrolls",
    { tabindex: 0, role: "group", "aria-label": "The first rows" },
    h(
      "table.sample",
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
      h("tbody", {}, body),
    ),
  );
}
