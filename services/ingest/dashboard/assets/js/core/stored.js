// What lasts through a reload, for as long as the tab and the session do.

const PREFIX = `longshore ${location.pathname} `;

export const stored = {
  /** @param {string} name @returns {any} */
  get: (name) => JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null"),

  /** @param {string} name @param {unknown} value */
  set: (name, value) => sessionStorage.setItem(PREFIX + name, JSON.stringify(value)),

  clear() {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
  },
};
