// The token, which lasts as long as the tab.

const KEY = `longshore.token ${location.pathname}`;

export const session = Object.assign(new EventTarget(), {
  token: () => sessionStorage.getItem(KEY),

  /** @param {string} token */
  begin(token) {
    sessionStorage.setItem(KEY, token);
    session.dispatchEvent(new Event("change"));
  },

  /** Why the last one ended, unless the user ended it. */
  farewell: "",

  end(farewell = "") {
    sessionStorage.removeItem(KEY);
    session.farewell = farewell;
    session.dispatchEvent(new Event("change"));
  },
});
