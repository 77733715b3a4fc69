// The list of imports.

import { newKey, request } from "../core/api.js";
import { focus, h, redraw } from "../core/dom.js";
import { outage, poll, within } from "../core/poll.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { empty, loading } from "../parts/layout.js";
import { refusal } from "../parts/notice.js";
import { Feed } from "./feed.js";
import { filterBar, queryOf } from "./filters.js";
import { keepPlace, lastPlace } from "./place.js";
import { row } from "./row.js";

const REFRESH_MS = 2000;
const TYPING_MS = 250;
/** Rows kept fresh beyond each edge of the screen. */
const MARGIN = 15;

/** @param {Visit} visit @returns {Page} */
export function listPage({ me, query, signal }) {
  let filters = query;
  let search = within(signal);
  /** @type {Feed} */
  let feed;
  /** @type {string[]} */
  let targets = [];
  let [error, typing] = ["", 0];

  const [entry, place] = [newKey(), lastPlace(me)];

  function begin() {
    if (signal.aborted) return;
    const shown = String(filters);
    history.replaceState(entry, "", shown ? `#/?${shown}` : "#/");
    search.abort();
    search = within(signal);
    [feed, error] = [new Feed(queryOf(filters)), ""];
    watch();
  }

  const watch = () => follow(feed, search.signal, (problem) => (error = problem.message));

  /** @param {string} name @param {string} value */
  function setFilter(name, value) {
    if (value) filters.set(name, value);
    else filters.delete(name);
    clearTimeout(typing);
    typing = setTimeout(begin, TYPING_MS);
  }

  function clear() {
    filters = new URLSearchParams();
    begin();
    redraw();
    focus("filter-q");
  }

  function results() {
    const clearing = button("Clear filters", clear);
    if (error) return [refusal(error), h("div", {}, clearing)];
    if (feed.rows.length > 0) {
      const rows = feed.rows.map(({ item }) => row(item, me));
      return [h("ul.card.rows", {}, rows), feed.cursor ? loading() : h("p.end", {}, "No older imports")];
    }
    if (!feed.isLoaded || feed.cursor) return loading();
    if (!String(filters)) return welcome(me);
    return empty("No import matches", "Target and client must match exactly. Search takes any part.", clearing);
  }

  /** Once its rows are drawn, so that those in sight are the first to be refreshed. @param {NonNullable<typeof place>} left */
  function goBack(left) {
    history.replaceState(entry, "");
    const own = (feed = left.feed ?? new Feed(queryOf(filters)));
    const step = async () => {
      if (!left.feed) await own.reach(left.rank, search.signal);
      // Not before the page that is being made has been drawn.
      await null;
      if (feed !== own) return null;
      redraw();
      left.restore(own);
      watch();
      return null;
    };
    poll(search.signal, step, (problem) => (error = problem.message));
  }

  if (place) goBack(place);
  else begin();
  const leave = () => keepPlace(me, entry, feed);
  signal.addEventListener("abort", leave);
  addEventListener("pagehide", leave, { signal });
  // Only suggestions, so the list does without them.
  request("targets", { signal }).then(
    (/** @type {{items: Target[]}} */ { items }) => (targets = items.map((target) => target.name)),
    () => {},
  );
  return () => ({
    title: "Imports",
    body: [
      h("div.top", {}, h("h1", {}, "Imports"), h("a.button.primary", { href: "#/new" }, icon("plus"), "Import a file")),
      filterBar(filters, me, targets, setFilter),
      results(),
    ],
  });
}

/** @param {Feed} feed @param {AbortSignal} signal @param {(problem: Error) => void} onRefusal */
function follow(feed, signal, onRefusal) {
  const wantsMore = () => feed.cursor !== null && onScreen().last + MARGIN >= feed.rows.length;
  const step = async () => {
    const { first, last } = onScreen();
    if (wantsMore()) await feed.extend(signal);
    else await feed.refresh(feed.rows[first - MARGIN], last - first + 2 * MARGIN, signal);
    redraw();
    return wantsMore() ? 0 : REFRESH_MS;
  };
  const wake = poll(signal, step, onRefusal);
  addEventListener("scroll", () => !outage() && wantsMore() && wake(), { signal, passive: true });
}

/** The places of the first and last rows in sight. */
function onScreen() {
  const tops = [...document.querySelectorAll(".row")].map((element) => element.getBoundingClientRect().top);
  return { first: tops.findLastIndex((top) => top < 0), last: tops.findLastIndex((top) => top < innerHeight) };
}

/** @param {Me} me */
const welcome = (me) =>
  empty(
    "No imports yet",
    "Bring a CSV, Excel, JSON or NDJSON file. A dry run shows what would change before anything does.",
    h("a.button", { href: "#/new" }, "Try a dry run"),
    h("p.quiet", {}, "Imports from the command line, the API and RabbitMQ appear here too, as they run:"),
    h("code.command", {}, `longshore import people.csv ${me.admin ? "--table" : "--target"} people`),
  );
