// What lasts through a reload, for as long as the tab and the session do.

const PREFIX = `longshore ${location.pathname} `;

/** @type {Texts | null} */
let memory = null;

/** @returns {Record<string, string | undefined>} */
const storage = () => memory ?? sessionStorage;

export const stored = {
  /** @param {string} name @returns {any} */
  get: (name) => JSON.parse(storage()[PREFIX + name] ?? "null"),

  /** @param {string} name @param {unknown} value */
  set(name, value) {
    storage()[PREFIX + name] = JSON.stringify(value);
  },

  clear() {
    for (const key of Object.keys(storage())) if (key.startsWith(PREFIX)) delete storage()[key];
  },

  /** For a frame, which may be denied storage, and shares it with other frames. */
  keepInMemory() {
    memory = {};
  },
};
