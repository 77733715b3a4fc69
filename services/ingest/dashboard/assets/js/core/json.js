// Takes JSON apart into pieces that stay JSON text, since `JSON.parse` would round a long number.

/** An object's members or an array's elements, in order. Anything else has none. @param {string} json @returns {[string, string][]} */
export function parts(json) {
  /** @type {[string, string][]} */
  const found = [];
  let [depth, start, colon, isQuoted] = [0, 0, 0, false];
  for (let at = 0; at < json.length; at++) {
    const mark = json[at];
    if (mark === "\\") at++;
    else if (mark === '"') isQuoted = !isQuoted;
    else if (!isQuoted) {
      if (depth === 1 && mark === ":") colon = at;
      if (depth === 1 && ",}]".includes(mark)) {
        const value = json.slice(Math.max(start, colon) + 1, at).trim();
        if (value) found.push([colon > start ? JSON.parse(json.slice(start + 1, colon)) : String(found.length), value]);
        start = at;
      }
      if ("{[".includes(mark)) depth++;
      if ("}]".includes(mark)) depth--;
    }
  }
  return found;
}

/** @param {string} json @returns {Cells} */
export const members = (json) => new Map(parts(json));

/** @param {[string, string][]} all Names, and values as JSON text. */
export const object = (all) => `{${all.map(([name, json]) => `${JSON.stringify(name)}:${json}`).join(",")}}`;
