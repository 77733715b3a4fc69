// An import's status and marks, the same wherever it is shown.

import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { isDryRun } from "../core/imports.js";
import { originOf } from "../core/origins.js";
import { icon } from "./icons.js";

/** @type {Partial<Record<Status, import("./icons.js").Icon>>} */
const ICONS = { queued: "clock", completed: "check", failed: "cross", cancelled: "stop" };

/** @param {Import} item */
export function status(item) {
  const still = ICONS[item.status] ?? (item.waiting && "clock");
  const kind = item.waiting ? "held" : still ? item.status : "moving";
  return h("span.status", { class: kind }, still ? icon(still) : h("span.pulse"), words(item.status));
}

/** @param {Import} item */
export const tags = (item) =>
  [
    isDryRun(item) && "Dry run",
    item.options.mode === "mirror" && "Mirror",
    item.removal_of && "Removal",
    item.undo_of && "Undo",
    item.repair_of && "Repair",
    originOf(item) === "retry" && "Retry",
  ].map((tag) => tag && h("span.tag", {}, tag));
