// The imports that match some filters: loaded as far as the reader scrolls, and kept fresh where the reader looks.

import { request } from "../core/api.js";
import { remember } from "../core/origins.js";

const PAGE = 50;

/** @typedef {{rank: string, item: Listed}} Row Ranks sort as the API does, by time and then id. */

export class Feed {
  /** Newest first. @type {Row[]} */
  rows = [];
  isLoaded = false;
  /** Where older rows go on, if there are any. @type {string | null} */
  cursor = null;
  #query;

  /** @param {Texts} query */
  constructor(query) {
    this.#query = query;
  }

  /** @param {AbortSignal} signal */
  async extend(signal) {
    const page = await this.#fetch({ cursor: this.cursor ?? "" }, signal);
    this.#merge(page, this.rows.at(-1)?.rank ?? "~");
    this.cursor = page.cursor;
  }

  /** Loads the rows as far as this rank, and a page more. @param {string} rank @param {AbortSignal} signal */
  async reach(rank, signal) {
    await this.refresh(undefined, PAGE, signal);
    while (this.cursor && (this.rows.at(-PAGE)?.rank ?? "~") > rank) await this.extend(signal);
  }

  /**
   * Reads again the rows after this one, or the newest.
   * @param {Row | undefined} above @param {number} wanted @param {AbortSignal} signal
   */
  async refresh(above, wanted, signal) {
    const until = above?.item.created_at;
    const page = await this.#fetch({ limit: String(Math.max(PAGE, wanted)), ...(until && { until }) }, signal);
    const last = page.rows.at(-1)?.rank;
    // So many are new that others may lie between them and the known ones: start again from these.
    if (!until && page.cursor && last && last > (this.rows.at(0)?.rank ?? "")) this.rows = [];
    const reachesEnd = last !== undefined && last <= (this.rows.at(-1)?.rank ?? "~");
    this.#merge(page, until ? sortable(until) : "~");
    if (!this.isLoaded || reachesEnd || !page.cursor) this.cursor = page.cursor;
    this.isLoaded = true;
  }

  /** @param {Texts} more @param {AbortSignal} signal */
  async #fetch(more, signal) {
    const query = { ...this.#query, limit: String(PAGE), ...more };
    /** @type {Listing} */
    const listing = await request("imports", { query, signal });
    listing.items.forEach(remember);
    let time = "9"; // A row whose time cannot be read stays beside the one before it.
    const rows = listing.items.map((item) => {
      time = item.created_at ? sortable(item.created_at) : time;
      return { rank: `${time} ${item.id}`, item };
    });
    return { rows, cursor: listing.has_more ? listing.next_cursor : null };
  }

  /**
   * A page is the whole truth about the ranks that it spans, so a known row that it lacks no longer matches.
   * @param {{rows: Row[], cursor: string | null}} page @param {string} ceiling
   */
  #merge({ rows, cursor }, ceiling) {
    const floor = cursor ? (rows.at(-1)?.rank ?? ceiling) : "";
    const outside = this.rows.filter(({ rank }) => rank >= ceiling || rank < floor);
    const byId = new Map([...outside, ...rows].map((row) => [row.item.id, row]));
    this.rows = [...byId.values()].sort((a, b) => (a.rank < b.rank ? 1 : -1));
  }
}

/** The API drops a time's trailing zeros, and a Date would drop its microseconds. @param {string} time */
function sortable(time) {
  const [seconds, fraction = ""] = time.replace("Z", "").split(".");
  return `${seconds}.${fraction.padEnd(9, "0")}`;
}
