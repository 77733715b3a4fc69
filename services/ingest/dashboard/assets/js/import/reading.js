// What was left out of an import's file, or chosen from it.

import { say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { hasFile, isDryRun } from "../core/imports.js";
import { notice } from "../parts/notice.js";

/** As the API's list has. */
const MOST_DROPPED = 100;

/** @param {Import} item */
export function reading(item) {
  const [{ sheet }, dropped] = [item.options, item.dropped_fields];
  const fields = `${dropped.length === MOST_DROPPED ? "At least " : ""}${count(dropped.length, "field")}`;
  const title = `${fields} ${isDryRun(item) ? say("would be dropped", "will be left out") : say("dropped", "left out")}`;
  const names = h(
    "ul.chips",
    {},
    dropped.map((name) => h("li", {}, h("code.pair", {}, name))),
  );
  return (
    hasFile(item) && [
      typeof sheet === "string" && h("p.sheet", {}, "Read from sheet ", h("strong", {}, sheet), "."),
      dropped.length > 0 && notice("warning", { class: "dropped" }, title, names),
    ]
  );
}
