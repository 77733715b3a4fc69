// Starting, pausing, cancelling, retrying, undoing and removing an import, and fetching its file.

import { download, importPath, newKey, request } from "../core/api.js";
import { h } from "../core/dom.js";
import {
  deletedRows,
  hasEnded,
  hasFile,
  isDryRun,
  isAllOrNothing,
  linkTo,
  nameOf,
  sameTarget,
} from "../core/imports.js";
import { confirm } from "../parts/confirm.js";
import { button } from "../parts/controls.js";
import { ButtonRequest } from "../parts/button-request.js";
import { icon } from "../parts/icons.js";
import { losses } from "./counts.js";

export class Actions {
  request = new ButtonRequest();
  #isCancelling = false;
  /** A key for each different request, so that asking again after a lost answer makes nothing twice. */
  #keys = new Map();
  #targets;
  #preview;
  #signal;

  /** @param {import("../core/targets.js").Targets} targets @param {import("./preview.js").Preview} preview @param {AbortSignal} signal */
  constructor(targets, preview, signal) {
    this.#preview = preview;
    this.#targets = targets;
    this.#signal = signal;
  }

  /** @param {Import} item */
  view(item) {
    const { busy } = this.request;
    const save = () => this.request.run(() => download(`${importPath(item.id)}/original`, {}, nameOf(item)));
    return h(
      "div.actions",
      {},
      hasFile(item) && button([icon("download"), "Download original"], save, { busy }),
      this.#pause(item),
      hasEnded(item)
        ? this.#next(item)
        : button(this.#isCancelling ? "Cancel requested" : "Cancel import", () => this.#cancel(item), {
            busy: busy || this.#isCancelling,
            class: "wary",
          }),
    );
  }

  /** Pause or Resume, while either can be of use. @param {Import} item */
  #pause(item) {
    const isPaused = item.waiting?.reason === "paused";
    const isWriting = item.status === "committing" && isAllOrNothing(item) && item.progress.committed > 0;
    if (hasEnded(item) || item.status === "finishing" || this.#isCancelling || (isWriting && !isPaused)) return null;
    const ask = () => request(`${importPath(item.id)}/${isPaused ? "resume" : "pause"}`, { method: "POST" });
    const props = { busy: this.request.busy, class: isPaused && "primary" };
    return button(isPaused ? "Resume" : "Pause", () => this.request.run(ask), props);
  }

  /** What can follow an import that has ended. @param {Import} item */
  #next(item) {
    const { busy } = this.request;
    /** @param {string} label @param {"undo" | "remove"} route @param {string} id */
    const reverse = (label, route, id) =>
      button(label, () => this.#preview.open(route, id), { busy, class: "wary", "aria-haspopup": "dialog" });
    // Their dry runs may be old, so these make another.
    if (isDryRun(item) && item.undo_of) return reverse("Undo for real", "undo", item.undo_of);
    if (isDryRun(item) && item.removal_of) return reverse("Remove for real", "remove", item.removal_of);
    const isComplete = item.status === "completed";
    return [
      item.undo_of
        ? (!isComplete || item.counts.rejected > 0) &&
          reverse(isComplete ? "Undo the rest" : "Try again", "undo", item.undo_of)
        : button("Retry", () => this.retry(item, {}), { busy }),
      this.#isRemovable(item) && reverse("Remove its rows", "remove", item.id),
      item.undoable && reverse(item.undo_of ? "Undo this undo" : "Undo", "undo", item.id),
      isDryRun(item) && isComplete && button("Start import", () => this.#start(item), { busy, class: "primary" }),
    ];
  }

  /** @param {Import} item @param {Texts} options */
  async retry(item, options) {
    const question = retryQuestion(item, options);
    if (!question || (await confirm(this.#signal, question))) await this.#retry(item, options);
  }

  /** It always asks, as the dry run may be old. @param {Import} item */
  async #start(item) {
    const text = [
      h("p", {}, "The data may have changed since this dry run."),
      deletedRows(item) > 0
        ? [h("p", {}, "It will delete:"), losses(item)]
        : item.options.mode === "mirror" && h("p", {}, "A mirror deletes any rows that the file lacks by now."),
    ];
    const question = { title: "Import this file for real?", text, action: "Start import" };
    // Not taken back, as it may have been the target's default.
    const query = { dry_run: "false", ...sameTarget(item) };
    if (await confirm(this.#signal, question)) await this.#retry(item, query);
  }

  /** @param {Import} item */
  #isRemovable(item) {
    if (item.target_version === null || item.kind !== "import" || !insertedRows(item)) return false;
    return this.#targets.marksRows(item.target);
  }

  /** @param {Import} item */
  async #cancel(item) {
    const text = isAllOrNothing(item)
      ? "Its work so far is dropped, and nothing is changed."
      : "Records that it has committed stay in the database. The rest are not written.";
    const question = { title: "Cancel this import?", text, action: "Cancel import" };
    if (!isDryRun(item) && !(await confirm(this.#signal, question))) return;
    await this.request.run(async () => {
      await request(`${importPath(item.id)}/cancel`, { method: "POST" });
      this.#isCancelling = true;
    });
  }

  /** @param {Import} item @param {Texts} query */
  #retry(item, query) {
    const asked = JSON.stringify(query);
    if (!this.#keys.has(asked)) this.#keys.set(asked, newKey());
    return this.request.run(async () => {
      const call = { method: "POST", query, key: this.#keys.get(asked), signal: this.#signal };
      location.hash = linkTo((await request(`${importPath(item.id)}/retry`, call)).id);
    });
  }
}

/** @param {Import} item */
const insertedRows = (item) => Object.values(item.tables).some((rows) => rows.inserted > 0);

/** What to ask before a retry, if it can destroy anything. @param {Import} item @param {Texts} options */
function retryQuestion(item, options) {
  if (isDryRun(item)) return null;
  const text = item.removal_of
    ? "This deletes the rows that the removed import inserted, with their children."
    : `A mirror deletes the rows of ${item.target} that this file lacks, even those added since.`;
  if (item.removal_of || (options.mode ?? item.options.mode) === "mirror") {
    return { title: "Retry, and delete rows?", text, action: "Retry" };
  }
  const overwrites = `It has completed once. Rows of ${item.target} that have changed since may get this file's values back.`;
  return item.status === "completed" && { title: "Import this file again?", text: overwrites, action: "Import again" };
}
