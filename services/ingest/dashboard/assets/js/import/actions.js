// Starting, pausing, cancelling, retrying, undoing and removing an import, and fetching its file.

import { download, importPath, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { hasEnded, hasFile, isDryRun, nameOf, stands } from "../core/imports.js";
import { Draft } from "../new/draft.js";
import { ButtonRequest } from "../parts/button-request.js";
import { confirm } from "../parts/confirm.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { Retry } from "./retry.js";

export class Actions {
  request = new ButtonRequest();
  #isCancelling = false;
  #parts;
  #retry;
  #signal;

  /**
   * @param {object} parts
   * @param {import("../core/targets.js").Targets} parts.targets
   * @param {import("./related.js").Related} parts.related
   * @param {import("./reversal-dialog.js").ReversalDialog} parts.reversal
   * @param {AbortSignal} signal
   */
  constructor(parts, signal) {
    this.#parts = parts;
    this.#retry = new Retry(parts.related, signal);
    this.#signal = signal;
  }

  /** @param {Import} item */
  view(item) {
    this.#isCancelling ||= item.cancel_requested;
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
    const isWriting = item.status === "committing" && item.single_transaction && item.progress.committed > 0;
    if (hasEnded(item) || item.status === "finishing" || this.#isCancelling || (isWriting && !isPaused)) return null;
    const ask = () => request(`${importPath(item.id)}/${isPaused ? "resume" : "pause"}`, { method: "POST" });
    const props = { busy: this.request.busy, class: isPaused && "primary" };
    return button(isPaused ? "Resume" : "Pause", () => this.request.run(ask), props);
  }

  /** What can follow an import that has ended. @param {Import} item */
  #next(item) {
    const [{ busy }, { known }] = [this.request, this.#parts.related];
    if (!known) return null;
    const later = known.later.filter(stands);
    const mayRetry = !known.retry_refusal;
    const start = () => this.retry(item, { dry_run: "false" });
    /** @param {string} label @param {"undo" | "remove"} route @param {string} id */
    const reverse = (label, route, id) =>
      button(label, () => this.#parts.reversal.open(route, id), { busy, class: "wary", "aria-haspopup": "dialog" });
    // Their dry runs may be old, so these make another.
    if (isDryRun(item) && item.undo_of) return reverse("Undo for real", "undo", item.undo_of);
    if (isDryRun(item) && item.removal_of) return reverse("Remove for real", "remove", item.removal_of);
    const isComplete = item.status === "completed";
    return [
      item.undo_of
        ? (!isComplete || item.counts.rejected > 0) &&
          reverse(isComplete ? "Undo the rest" : "Try again", "undo", item.undo_of)
        : mayRetry && button("Retry", () => this.retry(item, {}), { busy }),
      this.#isRemovable(item) &&
        !later.some((other) => other.removal_of) &&
        reverse("Remove its rows", "remove", item.id),
      item.undoable && reverse(item.undo_of ? "Undo this undo" : "Undo", "undo", item.id),
      isDryRun(item) &&
        isComplete &&
        mayRetry &&
        !later.some(hasFile) &&
        button("Start import", start, { busy, class: "primary" }),
    ];
  }

  /** @param {Import} item @param {Texts} options */
  retry(item, options) {
    return this.request.run(() => this.#retry.ask(item, options));
  }

  /** Opens its file as a new import, with no second upload. @param {Import} item */
  remap(item) {
    return this.request.run(async () => {
      Draft.prepare(await request("uploads", { method: "POST", query: { import: item.id }, signal: this.#signal }));
      location.hash = "#/new";
    });
  }

  /** @param {Import} item */
  #isRemovable(item) {
    if (item.target_version === null || item.kind !== "import" || !insertedRows(item)) return false;
    return this.#parts.targets.marksRows(item.target);
  }

  /** @param {Import} item */
  async #cancel(item) {
    const text = item.single_transaction
      ? "Its work so far is dropped, and nothing is changed."
      : "Records that it has committed stay in the database. The rest are not written.";
    const question = { title: "Cancel this import?", text, action: "Cancel import" };
    if (!isDryRun(item) && !(await confirm(this.#signal, question))) return;
    await this.request.run(async () => {
      await request(`${importPath(item.id)}/cancel`, { method: "POST" });
      this.#isCancelling = true;
    });
  }
}

/** @param {Import} item */
const insertedRows = (item) => Object.values(item.tables).some((rows) => rows.inserted > 0);
