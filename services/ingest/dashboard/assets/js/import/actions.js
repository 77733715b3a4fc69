// Starting, cancelling, retrying and removing an import, and fetching its file.

import { download, importPath, newKey, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { deletedRows, hasEnded, isDryRun, isAllOrNothing, linkTo, nameOf } from "../core/imports.js";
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
  #signal;

  /** @param {import("../core/targets.js").Targets} targets @param {AbortSignal} signal */
  constructor(targets, signal) {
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
      !item.removal_of && button([icon("download"), "Download original"], save, { busy }),
      hasEnded(item)
        ? [
            button("Retry", () => this.retry(item, {}), { busy }),
            this.#isRemovable(item) && button("Remove its rows", () => this.#remove(item), { busy, class: "wary" }),
            isDryRun(item) &&
              item.status === "completed" &&
              button("Start import", () => this.#start(item), { busy, class: "primary" }),
          ]
        : button(this.#isCancelling ? "Cancel requested" : "Cancel import", () => this.#cancel(item), {
            busy: busy || this.#isCancelling,
            class: "wary",
          }),
    );
  }

  /** @param {Import} item @param {Texts} options */
  async retry(item, options) {
    const question = retryQuestion(item, options);
    if (!question || (await confirm(this.#signal, question))) await this.#followUp(item, "retry", options);
  }

  /** It always asks, as the dry run may be old. @param {Import} item */
  async #start(item) {
    const text = [
      h("p", {}, "The data or the target may have changed since this dry run."),
      deletedRows(item) > 0
        ? [h("p", {}, "It will delete for good:"), losses(item)]
        : item.options.mode === "mirror" && h("p", {}, "A mirror deletes any rows that the file lacks by now."),
    ];
    const question = { title: "Import this file for real?", text, action: "Start import" };
    // Not taken back, as it may have been the target's default.
    if (await confirm(this.#signal, question)) await this.#followUp(item, "retry", { dry_run: "false" });
  }

  /** @param {Import} item */
  #isRemovable(item) {
    if (item.target_version === null || item.removal_of || isDryRun(item) || !wroteRows(item)) return false;
    return this.#targets.marksRows(item.target);
  }

  /** @param {Import} item */
  async #remove(item) {
    const text = `It inserted ${count(item.counts.inserted, "record")} into ${item.target}. Those rows and their children will be deleted for good. Rows that it only updated stay as they are now.`;
    const question = { title: "Delete the rows that this import inserted?", text, action: "Delete rows" };
    if (await confirm(this.#signal, question)) await this.#followUp(item, "remove", {});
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

  /** @param {Import} item @param {string} action @param {Texts} query */
  #followUp(item, action, query) {
    const asked = JSON.stringify([action, query]);
    if (!this.#keys.has(asked)) this.#keys.set(asked, newKey());
    return this.request.run(async () => {
      const call = { method: "POST", query, key: this.#keys.get(asked), signal: this.#signal };
      location.hash = linkTo((await request(`${importPath(item.id)}/${action}`, call)).id);
    });
  }
}

/** @param {Import} item */
const wroteRows = (item) => Object.values(item.tables).some((rows) => rows.inserted > 0);

/** What to ask before a retry, if it can destroy anything. @param {Import} item @param {Texts} options */
function retryQuestion(item, options) {
  if (isDryRun(item)) return null;
  const text = item.removal_of
    ? "This deletes the rows that the removed import inserted, with their children. It cannot be undone."
    : `A mirror deletes the rows of ${item.target} that this file lacks, even those added since. It cannot be undone.`;
  if (item.removal_of || (options.mode ?? item.options.mode) === "mirror") {
    return { title: "Retry, and delete rows?", text, action: "Retry" };
  }
  const overwrites = `It has completed once. Rows of ${item.target} that have changed since may get this file's values back.`;
  return item.status === "completed" && { title: "Import this file again?", text: overwrites, action: "Import again" };
}
