// An import's rejects, by cause.

import { download, importPath, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, words } from "../core/format.js";
import { hasEnded, nameOf } from "../core/imports.js";
import { poll } from "../core/poll.js";
import { button } from "../parts/controls.js";
import { Errand } from "../parts/errand.js";
import { icon } from "../parts/icons.js";
import { card, loading } from "../parts/layout.js";
import { refusal } from "../parts/notice.js";

const LOOK_MS = 250;
/** Grouping reads every reject, so each answer is followed by a rest this many times as long as it took. */
const REST = 10;

/** @type {Texts} */
const CAUSES = {
  check: "Check constraint",
  field_count: "Wrong number of fields",
  invalid_json: "Invalid JSON",
  not_null: "Missing value",
  null_key: "Missing key",
  policy: "Refused by a policy",
  trigger: "Refused by a trigger",
  unique: "Value already taken",
};

export class Rejects {
  /** @type {Causes | null} */
  #causes = null;
  #error = "";
  #errand = new Errand();

  /** @param {import("./follower.js").Follower} follower @param {AbortSignal} signal */
  constructor(follower, signal) {
    let known = 0;
    const step = async () => {
      const [{ item }, began] = [follower, performance.now()];
      if (item && item.counts.rejected !== known) {
        this.#causes = await request(`${importPath(item.id)}/rejects/causes`, { signal });
        known = item.counts.rejected;
      }
      if (item && hasEnded(item)) return null;
      return LOOK_MS + REST * (performance.now() - began);
    };
    poll(signal, step, (problem) => (this.#error = problem.message));
  }

  /** @param {Import} item */
  view(item) {
    if (item.counts.rejected === 0) return null;
    const stem = nameOf(item).replace(/(\.\w+)?(\.gz)?$/, "");
    const save = (/** @type {string} */ format) => () =>
      this.#errand.run(() =>
        download(`${importPath(item.id)}/rejects`, { query: { format } }, `${stem}-rejects.${format}`),
      );
    const { busy } = this.#errand;
    return card(
      "rejects",
      "Rejects by cause",
      h(
        "div.actions",
        {},
        button([icon("download"), "Download CSV"], save("csv"), { busy }),
        button("NDJSON", save("ndjson"), { busy, "aria-label": "Download NDJSON" }),
      ),
      this.#errand.view(),
      this.#error ? refusal(this.#error) : this.#causes ? h("ul.causes", {}, this.#causes.items.map(cause)) : loading(),
      h(
        "p.hint",
        {},
        this.#causes?.more && "Only the commonest causes are shown. ",
        "The CSV has every rejected record: fix them there, and import that file.",
      ),
    );
  }
}

/** @param {Causes["items"][number]} group */
function cause({ code, column, count: records, examples }) {
  const lines = examples.map(({ index, line, message }) =>
    h("li", {}, h("span.quiet", {}, line ? `Line ${line}` : `Record ${index}`), h("span", {}, message)),
  );
  return h(
    "li.cause",
    { key: `${code} ${column}` },
    h(
      "div.heading",
      {},
      h("h3", {}, CAUSES[code] ?? words(code), column && [" in ", h("code", {}, column)]),
      h("span.rejected", {}, count(records, "record")),
    ),
    h("ul.examples", {}, lines),
  );
}
