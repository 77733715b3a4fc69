// One cell's value, so that no two different ones look alike.

import { say } from "../core/audience.js";
import { h } from "../core/dom.js";

const MOST_LETTERS = 120;
const MOST_LINES = 3;
/** How much of what two long values share is shown before they part. */
const LEAD = 30;
/** Texts that could be taken for another value, or whose ends cannot be seen. */
const UNCLEAR = /^(null|—|)$|^["\s]|\s$/i;

/** @param {string} json */
function textOf(json) {
  if (!json.startsWith('"')) return json;
  const text = JSON.parse(json);
  return UNCLEAR.test(text) ? `"${text}"` : text;
}

/** @param {string} text */
const opening = (text) => text.slice(0, MOST_LETTERS).split("\n", MOST_LINES).join("\n");

/** @param {string | undefined} json */
export function isLong(json) {
  const text = textOf(json ?? "");
  return opening(text) !== text;
}

/** The opening of a long text or, if the other's is the same, the place where they part. @param {string} text @param {string} other */
function excerpt(text, other) {
  if (opening(text) === text) return text;
  let shared = 0;
  while (shared < text.length && text[shared] === other[shared]) shared++;
  const line = text.lastIndexOf("\n", shared - 1);
  const from = shared < opening(text).length ? 0 : Math.max(0, shared - LEAD, line);
  const piece = opening(text.slice(from));
  const whole = piece.replaceAll(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return `${from > 0 ? "…" : ""}${whole}${from + piece.length < text.length ? "…" : ""}`;
}

/**
 * @param {string | undefined} json Undefined if the change has no such cell.
 * @param {boolean} isWhole
 * @param {string} [other] What it is compared with.
 */
export function value(json, isWhole, other = "") {
  if (json === undefined) return h("span.absent", { role: "img", "aria-label": "No value" }, "—");
  if (json === "null") return h("span.cell.null", {}, say("NULL", "empty"));
  return h("span.cell", {}, isWhole ? textOf(json) : excerpt(textOf(json), textOf(other)));
}
