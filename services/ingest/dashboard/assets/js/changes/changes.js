// What an import changed, or a dry run would.

import { download, importPath } from "../core/api.js";
import { audience, say } from "../core/audience.js";
import { focus, h, redraw } from "../core/dom.js";
import { count, number, words } from "../core/format.js";
import { filesOf, isDryRun, stemOf } from "../core/imports.js";
import { ButtonRequest } from "../parts/button-request.js";
import { button, field, select } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { card, loading } from "../parts/layout.js";
import { refusal } from "../parts/notice.js";
import { Journal, mayHaveChanges } from "./journal.js";
import { ACTIONS, clearedNotice, summaryList, total } from "./summary.js";
import { changeTable } from "./table.js";

/** How many are shown at first, and after each "Show more". The whole page is redrawn often, so there is an end. */
const LIMITS = [5, 20, 100, 500];
/** Refusals that are no fault: the token may not read them, or there is no journal. */
const EXPLAINED = [403, 409];

export class Changes {
  #journal;
  #id;
  #isBrief;
  /** @type {Set<number>} */
  #unfolded = new Set();
  #request = new ButtonRequest();

  /**
   * @param {import("../import/follower.js").Follower} follower @param {AbortSignal} signal
   * @param {{id?: string, isBrief?: boolean}} look A brief one opens with a few changes, and has filters only if there are more.
   */
  constructor(follower, signal, { id = "changes", isBrief = false } = {}) {
    this.#id = id;
    this.#isBrief = isBrief;
    this.#journal = new Journal(follower, LIMITS[isBrief ? 0 : 1], signal);
  }

  /** Whether its summary is on show, or the reason why there is none. */
  get isKnown() {
    return Boolean(this.#journal.summary ?? this.#journal.problem);
  }

  get isRefused() {
    return this.#journal.problem !== null;
  }

  /** @param {Import} item */
  warning(item) {
    const { summary } = this.#journal;
    return summary && clearedNotice(summary, item);
  }

  /** @param {Import} item */
  view(item) {
    if (!mayHaveChanges(item)) return null;
    const { summary, problem, query } = this.#journal;
    if (audience.isCustomer && !(summary && total(summary) > 0)) return null;
    const title = isDryRun(item) ? "Changes that it would make" : "Changes";
    const why = problem && (EXPLAINED.includes(problem.status) ? quiet(problem.message) : refusal(problem.message));
    if (!summary) return card(this.#id, title, null, why ?? loading());
    if (total(summary) === 0) return card(this.#id, title, null, quiet("None."));
    const call = { query: { ...query, format: "csv" } };
    const save = () =>
      this.#request.run(() => download(`${importPath(item.id)}/changes`, call, `${stemOf(item)}-changes.csv`));
    return card(
      this.#id,
      title,
      button([icon("download"), "Download changes"], save, { busy: this.#request.busy }),
      this.#request.view(),
      say([summaryList(summary), (!this.#isBrief || total(summary) > LIMITS[0]) && this.#filters(summary, item)], null),
      why ?? this.#list(summary),
    );
  }

  /** @param {Summary} summary @param {Import} item */
  #filters(summary, item) {
    const { filters } = this.#journal;
    /** @param {keyof typeof filters} name @param {string[][]} choices */
    const filter = (name, choices) => {
      const set = (/** @type {string} */ value) => {
        filters[name] = value;
        if (!this.#journal.columns.includes(filters.column)) filters.column = "";
        this.#unfolded.clear();
        this.#journal.load();
      };
      return field(words(name), select(`${this.#id}-${name}`, filters[name], set, [["", "Any"], ...choices]));
    };
    const tables = Object.keys(summary.tables).flatMap((name) => (total(summary, name) > 0 ? [[name]] : []));
    const files = filesOf(item).map(({ name }) => [name]);
    const actions = ACTIONS.map(([name]) => [name, words(name)]);
    const columns = this.#journal.columns.map((name) => [name]);
    return h(
      "div.sieve",
      { role: "group", "aria-label": "Filter the changes" },
      files.length > 1 && filter("file", files),
      filter("table", tables),
      filter("action", actions),
      filter("column", columns),
    );
  }

  /** @param {Summary} summary */
  #list(summary) {
    const { changes, hasMore, isLoading, limit, filters } = this.#journal;
    const [next, id] = [LIMITS.find((more) => more > limit), `${this.#id}-shown`];
    const more = () => {
      this.#journal.limit = next ?? limit;
      this.#journal.load();
      // The button may be about to go.
      focus(id);
      redraw();
    };
    const rows = changes.length > 0 && changeTable(changes, this.#unfolded, filters.column);
    return [
      h("div", { "aria-busy": isLoading }, rows),
      h(
        "div.actions",
        {},
        h("p.hint", { id, role: "status", tabindex: -1 }, isLoading ? "Loading…" : this.#extent(summary)),
        hasMore && next !== undefined && button("Show more", more, { busy: isLoading }),
      ),
    ];
  }

  /** @param {Summary} summary */
  #extent(summary) {
    const { changes, hasMore, filters } = this.#journal;
    if (!hasMore)
      return changes.length > 0 ? `${count(changes.length, "change")}.` : "No change matches these filters.";
    const all =
      filters.column || filters.file
        ? "changes. There are more"
        : `of ${number(total(summary, filters.table, filters.action))} changes`;
    return `The first ${number(changes.length)} ${all}. The download has them all, as CSV.`;
  }
}

/** @param {string} text */
const quiet = (text) => h("p.quiet", {}, text);
