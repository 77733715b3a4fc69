// Fixed records on their way in. They come after all that has been written since, so they are tried first, and
// go in unasked only if they do nothing but add rows.

import { importPath, newKey, request } from "../core/api.js";
import { say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { count, sum } from "../core/format.js";
import { deletedRows, hasEnded, sameTarget, stemOf } from "../core/imports.js";
import { within } from "../core/poll.js";
import { counts } from "../import/counts.js";
import { DryRun } from "../import/dry-run.js";
import { phases } from "../import/progress.js";
import { ButtonRequest } from "../parts/button-request.js";
import { button } from "../parts/controls.js";
import { loading } from "../parts/layout.js";
import { failure, notice, refusal } from "../parts/notice.js";

export class Repair {
  /** @type {DryRun | null} */
  #dryRun = null;
  #request = new ButtonRequest();
  /** Every attempt to start carries this key, so only one can succeed. */
  #key = newKey();
  #hasAsked = false;
  #repaired;
  #life;
  #onStarted;

  /** @param {Import} repaired @param {Blob} body @param {AbortSignal} signal @param {(repair: Import) => unknown} onStarted */
  constructor(repaired, body, signal, onStarted) {
    this.#repaired = repaired;
    this.#life = within(signal);
    this.#onStarted = onStarted;
    const filename = body instanceof File ? body.name : `${stemOf(repaired).replace(/-fixed$/, "")}-fixed.ndjson`;
    const query = { repair_of: repaired.id, filename };
    const begin = async () =>
      (this.#dryRun = await DryRun.begin("imports", { query, body }, this.#life.signal, "fix-"));
    queueMicrotask(() => this.#request.run(begin));
  }

  get isBusy() {
    return this.#request.busy || (this.#dryRun?.isRunning ?? false);
  }

  end() {
    this.#life.abort();
  }

  /** @returns {Child} */
  view() {
    if (!this.#dryRun) return [this.#request.view(), this.#request.busy && loading()];
    const { follower, rejects, changes } = this.#dryRun;
    const { item, problem } = follower;
    if (!item) return problem ? refusal(problem.message) : loading();
    if (!hasEnded(item)) return phases(item);
    if (item.status !== "completed")
      return [item.error && failure("Nothing was imported", item.error, null), rejects.view(item)];
    const doubts = this.#doubts(item).map((doubt) => h("p", {}, doubt));
    const start = () => this.#start(item);
    if (doubts.length === 0 && !this.#hasAsked) queueMicrotask(start);
    return [
      doubts.length > 0 && [
        notice("warning", { class: "doubts", role: "alert" }, "Check this first", doubts),
        counts(item),
        changes.view(item),
      ],
      this.#request.view(),
      h("div.actions", {}, button("Import them", start, { class: "primary", busy: this.#request.busy })),
    ];
  }

  /** @param {Import} tried */
  #doubts(tried) {
    const [updated, deleted] = [sum(Object.values(tried.tables).map((rows) => rows.updated)), deletedRows(tried)];
    return [
      tried.target_version !== this.#repaired.target_version &&
        say("The target has changed since this import.", "The rules for this import have changed since."),
      updated > 0 && `It would overwrite ${count(updated, "row")}, whose values may be newer than these.`,
      deleted > 0 && `It would delete ${count(deleted, "row")}.`,
    ].filter(Boolean);
  }

  /** @param {Import} tried */
  #start(tried) {
    const call = { method: "POST", query: { dry_run: "false", ...sameTarget(tried) }, key: this.#key };
    this.#hasAsked = true;
    return this.#request.run(async () => this.#onStarted(await request(`${importPath(tried.id)}/retry`, call)));
  }
}
