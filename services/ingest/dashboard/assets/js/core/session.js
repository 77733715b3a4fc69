// The token, which lasts as long as the tab.

import { stored } from "./stored.js";

export const session = Object.assign(new EventTarget(), {
  /** @returns {string | null} */
  token: () => stored.get("token"),

  /** @param {string} token */
  begin(token) {
    stored.set("token", token);
    session.dispatchEvent(new Event("change"));
  },

  /** Why the last one ended, unless the user ended it. */
  farewell: "",

  end(farewell = "") {
    stored.clear();
    session.farewell = farewell;
    session.dispatchEvent(new Event("change"));
    // Again, as the page that was left may have kept its place.
    stored.clear();
  },
});
