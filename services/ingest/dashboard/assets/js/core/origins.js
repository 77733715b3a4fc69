// Tells a retry from the start of a dry run. The API gives both a `retry_of`, so the earlier import decides.

import { importPath, request } from "./api.js";
import { redraw } from "./dom.js";
import { isDryRun } from "./imports.js";
import { Problem } from "./problem.js";

/** Whether each is a dry run, or null if it is gone. @type {Map<string, boolean | null>} */
const known = new Map();
let isAsking = false;

/** Saves asking for it. @param {Listed} item */
export function remember(item) {
  if (!item.unreadable) known.set(item.id, isDryRun(item));
}

/** Null if it is neither, or while that is not known. @param {Import} item @returns {"retry" | "start" | null} */
export function originOf(item) {
  if (!item.retry_of) return null;
  if (item.kind !== "import") return "retry";
  const wasDryRun = known.get(item.retry_of);
  if (wasDryRun === undefined && !isAsking) ask(item.retry_of);
  if (typeof wasDryRun !== "boolean") return null;
  return wasDryRun ? "start" : "retry";
}

/** One at a time, so that a long list leaves connections for the polls. @param {string} id */
async function ask(id) {
  isAsking = true;
  try {
    remember(await request(importPath(id)));
  } catch (error) {
    // Not to be drawn now, which would ask again at once.
    if (Problem.from(error).isPassing) return;
    known.set(id, null);
  } finally {
    isAsking = false;
  }
  redraw();
}
