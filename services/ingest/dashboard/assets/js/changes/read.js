// Reads a line of `/changes`. Values stay as JSON text, since `JSON.parse` would round a long number.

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

/** The members of an object, in their order. `null` has none. @param {string} json @returns {Cells} */
function members(json) {
  const found = new Map();
  let [depth, start, colon, isQuoted] = [0, 0, 0, false];
  for (let at = 0; at < json.length; at++) {
    const mark = json[at];
    if (mark === "\\") at++;
    else if (mark === '"') isQuoted = !isQuoted;
    else if (!isQuoted) {
      if (depth === 1 && mark === ":") colon = at;
      if (depth === 1 && colon > start && (mark === "," || mark === "}")) {
        found.set(JSON.parse(json.slice(start + 1, colon)), json.slice(colon + 1, at).trim());
        start = at;
      }
      if (mark === "{" || mark === "[") depth++;
      if (mark === "}" || mark === "]") depth--;
    }
  }
  return found;
}
