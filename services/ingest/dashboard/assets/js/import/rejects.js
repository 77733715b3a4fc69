// An import's rejects, by cause.

import { download, importPath, request } from "../core/api.js";
import { audience, say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { filesOf, hasEnded, hasFile, isCutShort, isDryRun, stemOf } from "../core/imports.js";
import { poll } from "../core/poll.js";
import { button } from "../parts/controls.js";
import { ButtonRequest } from "../parts/button-request.js";
import { icon } from "../parts/icons.js";
import { card, loading } from "../parts/layout.js";
import { refusal } from "../parts/notice.js";
import { Remedy } from "../parts/options.js";
import { cause } from "./cause.js";

const LOOK_MS = 250;
/** Grouping reads every reject, so each answer is followed by a rest this many times as long as it took. */
const REST = 10;

/** The rejects alone will do only if the other records have landed. @param {Import} item @param {boolean} [once] */
function advice(item, once) {
  if (audience.isCustomer)
    return isDryRun(item) ? "You can correct these in your file and choose it again, or import the rest first." : "";
  if (item.undo_of)
    return "A download has every record that is left alone. Once the cause is cleared, another undo takes the rest.";
  if (!hasEnded(item)) return "A download has every rejected record so far.";
  if (isCutShort(item)) {
    return "It stopped early, so these may be only some of the file's rejects. Fix them all in the file itself, and import it again.";
  }
  if (isDryRun(item) || item.status !== "completed") {
    return "Fix these in the file itself, and import all of it again: the rejects alone lack its other records.";
  }
  if (once) return "This target admits one import. To fix these, remove this one and import the whole file again.";
  return "A download has every rejected record, to fix and import again with the same target and options.";
}

export class Rejects {
  /** @type {Causes | null} */
  causes = null;
  #error = "";
  #request = new ButtonRequest();
  #remedy = new Remedy("cause");
  #id;

  /** @param {import("./follower.js").Follower} follower @param {AbortSignal} signal */
  constructor(follower, signal, id = "rejects") {
    this.#id = id;
    let known = 0;
    const step = async () => {
      const [{ item }, began] = [follower, performance.now()];
      // Its end can make a CSV possible.
      if (item?.counts.rejected && (item.counts.rejected !== known || hasEnded(item))) {
        this.causes = await request(`${importPath(item.id)}/rejects/causes`, { signal });
        known = item.counts.rejected;
      }
      if (item && hasEnded(item)) return null;
      return LOOK_MS + REST * (performance.now() - began);
    };
    poll(signal, step, (problem) => (this.#error = problem.message));
  }

  /** Whether all that it has to show is on show. @param {Import} item */
  isKnown(item) {
    return item.counts.rejected === 0 || Boolean(this.causes ?? this.#error);
  }

  /** @param {Import} item @param {import("../parts/options.js").Again} [again] Only what has a file can run with other options. @param {Child} [fix] */
  view(item, again, fix) {
    if (item.counts.rejected === 0) return null;
    const save = (/** @type {string} */ kind) => () =>
      this.#request.run(() =>
        download(`${importPath(item.id)}/rejects`, { query: { format: kind } }, `${stemOf(item)}-rejects.${kind}`),
      );
    const [format, label] = hasFile(item) && filesOf(item).length > 0 ? ["zip", "as a zip"] : ["csv", "CSV"];
    const { busy } = this.#request;
    const { items = [], more, counted = 0, csv, once } = this.causes ?? {};
    const isLeast = Boolean(more) && counted < item.counts.rejected;
    const extent = isLeast
      ? `These counts are of the first ${number(counted)} of ${number(item.counts.rejected)} records. `
      : "Only the commonest causes are shown. ";
    const findAll = () => again?.apply({ dry_run: "true", max_rejects: "100%" });
    const mayFindAll = item.error?.code === "too_many_rejects" && again?.mayGive("max_rejects");
    const options = [...new Map(items.flatMap((group) => group.options ?? []).map((o) => [o.name, o])).values()];
    return card(
      this.#id,
      item.undo_of ? "Left alone, and why" : say("Rejects by cause", "Records with problems"),
      h(
        "div.actions",
        {},
        fix,
        csv && button([icon("download"), `Download ${label}`], save(format), { busy }),
        !(csv && audience.isCustomer) &&
          button(csv ? "NDJSON" : [icon("download"), "Download NDJSON"], save("ndjson"), {
            busy,
            "aria-label": "Download NDJSON",
          }),
      ),
      this.#request.view(),
      this.#error
        ? refusal(this.#error)
        : this.causes
          ? h(
              "ul.causes",
              {},
              items.map((group) => cause(group, isLeast)),
            )
          : loading(),
      hasEnded(item) && again && this.#remedy.view({ options }, again),
      h("p.hint", {}, more && extent, advice(item, once)),
      mayFindAll && h("div.actions", {}, button("Find them all in a dry run", findAll, { busy: again?.busy })),
    );
  }
}
