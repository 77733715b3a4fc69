// Where the reader left the list, for when they go back to it.

import { focus } from "../core/dom.js";

/** @typedef {import("./feed.js").Feed} Feed */

/** @type {{me: Me, entry: string, feed: Feed, restore: () => void} | null} */
let kept = null;

/** @param {Me} me @param {string} entry The state of the list's entry in the history. @param {Feed} feed */
export function keepPlace(me, entry, feed) {
  const [top, focused] = [scrollY, document.activeElement?.id];
  const restore = () => {
    if (focused) focus(focused);
    scrollTo(0, top);
  };
  kept = { me, entry, feed, restore };
}

/** Only for the same sign-in: another token must not see these rows. @param {Me} me */
export const lastPlace = (me) => (kept?.me === me && kept.entry === history.state ? kept : null);
