// Reads a line of `/changes`. Values stay as JSON text.

import { members } from "../core/json.js";

/** @param {string} line @returns {Change} */
export function readChange(line) {
  const fields = members(line);
  const parsed = (/** @type {string} */ name) => JSON.parse(fields.get(name) ?? "null");
  const cells = (/** @type {string} */ name) => members(fields.get(name) ?? "null");
  return {
    table: parsed("table"),
    action: parsed("action"),
    file: parsed("file"),
    line: parsed("line"),
    key: cells("key"),
    old: cells("old"),
    new: cells("new"),
  };
}
