// One cause of rejects, with its examples.

import { labelOf, say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { count, words } from "../core/format.js";

import { rejectText } from "../core/plain.js";

/** @type {Texts} */
const CAUSES = {
  changed_since: "Later edit",
  check: "Check constraint",
  field_count: "Wrong number of fields",
  invalid_json: "Invalid JSON",
  not_null: "Missing value",
  null_key: "Missing key",
  policy: "Refused by a policy",
  referenced: "Still referred to",
  trigger: "Refused by a trigger",
  unique: "Value already taken",
};

/** @param {Cause} group @param {boolean} isLeast Not all of the rejects were counted. */
export function cause({ code, column, target, count: records, examples }, isLeast) {
  const text = (/** @type {string} */ message) => rejectText(code, withoutColumn(message, column));
  const alike = Map.groupBy(examples, ({ file, message }) => JSON.stringify([file, text(message)]));
  const title = [CAUSES[code] ?? words(code), column && [" in ", h("code", {}, column)], target && ` (${target})`];
  const lines = [...alike.values()].map((same) =>
    h("li", {}, h("span.quiet", {}, places(same)), h("span", {}, text(same[0].message))),
  );
  return h(
    "li.cause",
    {},
    h(
      "div.heading",
      {},
      h("h3", {}, say(title, column ? labelOf(column) : "The whole record")),
      h("span.rejected", {}, isLeast && "at least ", count(records, "record")),
    ),
    h("ul.examples", {}, lines),
  );
}

/** The heading names it already. @param {string} message @param {string | null} column */
function withoutColumn(message, column) {
  const [place, rest] = message.split(/: (.*)/s);
  if (!rest || place.replaceAll(/\[\d+]/g, "[]") !== column) return message;
  return rest.replace(/^[a-z]+ /, words);
}

/** @param {Cause["examples"]} examples */
function places(examples) {
  const hasLines = examples.every(hasOwnLine) && new Set(examples.map(({ line }) => line)).size === examples.length;
  const numbers = examples.map(({ line, index }) => (hasLines ? line : index));
  const [noun, { file }] = [`${hasLines ? "Line" : "Record"}${numbers.length > 1 ? "s" : ""}`, examples[0]];
  return `${noun} ${numbers.join(", ")}${file ? ` of ${file}` : ""}`;
}

/** Records share a line in a JSON array that has no breaks. @param {{line: number | null, index: number}} reject */
export const hasOwnLine = ({ line, index }) => line !== null && line >= index;
