// Where the reader left the list, for when they go back to it.

import { focus } from "../core/dom.js";
import { stored } from "../core/stored.js";

/** @typedef {import("./feed.js").Feed} Feed */
/** @typedef {{entry: string, rank: string, offset: number, focused: string}} Place `rank` is that of the first row in sight. */

/** Its rows save asking for them again, until a reload. @type {{me: Me, feed: Feed} | null} */
let kept = null;

const rowElements = () => [...document.querySelectorAll(".row")];

/** @param {Me} me @param {string} entry The state of the list's entry in the history. @param {Feed} feed */
export function keepPlace(me, entry, feed) {
  const boxes = rowElements().map((row) => row.getBoundingClientRect());
  const first = scrollY > 0 ? boxes.findIndex(({ bottom }) => bottom > 0) : -1;
  const [rank, offset] = [feed.rows[first]?.rank ?? "~", boxes[first]?.top ?? 0];
  kept = { me, feed };
  stored.set("place", { entry, rank, offset, focused: document.activeElement?.id });
}

/** Null unless the reader has come back to the list that they left. @param {Me} me */
export function lastPlace(me) {
  /** @type {Place | null} */
  const place = stored.get("place");
  if (!place || place.entry !== history.state) return null;
  /** @param {Feed} feed */
  const restore = (feed) => {
    const row = rowElements()[feed.rows.findIndex(({ rank }) => rank <= place.rank)];
    if (place.focused) focus(place.focused);
    scrollTo(0, row && place.rank !== "~" ? scrollY + row.getBoundingClientRect().top - place.offset : 0);
  };
  return { rank: place.rank, feed: kept?.me === me ? kept.feed : null, restore };
}
