// An import as a customer follows it, and what they can do once it has ended.

import { importPath, request } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { count } from "../core/format.js";
import { hasEnded, wroteRows } from "../core/imports.js";
import { Fixer } from "../fix/fixer.js";
import { Repair } from "../fix/repair.js";
import { counts } from "../import/counts.js";
import { Files } from "../import/files.js";
import { Follower } from "../import/follower.js";
import { phases } from "../import/progress.js";
import { reading } from "../import/reading.js";
import { Rejects } from "../import/rejects.js";
import { Related } from "../import/related.js";
import { ButtonRequest } from "../parts/button-request.js";
import { confirm } from "../parts/confirm.js";
import { button } from "../parts/controls.js";
import { card, loading } from "../parts/layout.js";
import { failure, refusal } from "../parts/notice.js";
import { tellHost } from "./host.js";

export class Outcome {
  #files = new Files();
  #request = new ButtonRequest();
  /** What the host has last been told of. */
  #told = "";
  /** Of a corrected download. @type {Repair | null} */
  #repair = null;
  #follower;
  #rejects;
  #related;
  #fixer;
  #signal;
  #next;

  /** @param {string} id @param {AbortSignal} signal @param {{show: (id: string) => void, restart: () => void}} next */
  constructor(id, signal, next) {
    this.#follower = new Follower(id, signal);
    this.#rejects = new Rejects(this.#follower, signal);
    this.#related = new Related(this.#follower, signal);
    this.#fixer = new Fixer({ rejects: this.#rejects, related: this.#related }, signal, this.#showRepair);
    this.#signal = signal;
    this.#next = next;
  }

  /** @returns {Child} */
  view() {
    const { item, problem } = this.#follower;
    if (!item) return problem ? refusal(problem.message) : loading();
    this.#tell(item);
    const hasFailed = item.status === "failed" && item.error;
    return [
      card(
        "result",
        title(item),
        null,
        hasFailed && failure("", hasFailed, null),
        hasEnded(item) ? [counts(item), reading(item)] : phases(item),
        this.#request.view(item.status),
        h("div.actions", {}, this.#actions(item)),
      ),
      this.#files.view(item),
      hasEnded(item) && [
        this.#rejects.view(item, undefined, this.#fixer.opener(item)),
        this.#fixer.view(item),
        this.#fixedFile(item),
      ],
    ];
  }

  /** @param {Import} repair */
  #showRepair = (repair) => this.#next.show(repair.id);

  /** @param {Import} item */
  #tell(item) {
    const state = JSON.stringify([item.status, item.progress]);
    if (state !== this.#told) tellHost(hasEnded(item) ? "result" : "progress", item);
    this.#told = state;
  }

  /** @param {Import} item */
  #actions(item) {
    if (hasEnded(item)) return this.#wayOn(item);

    const text = item.single_transaction ? "Nothing will be imported." : "The records imported so far stay.";
    const stop = async () => {
      if (!(await confirm(this.#signal, { title: "Stop the import?", text, action: "Stop" }))) return;
      await this.#request.run(() => request(`${importPath(item.id)}/cancel`, { method: "POST" }));
    };
    return button("Stop", stop, { class: "wary", busy: this.#request.busy || item.cancel_requested });
  }

  /** @param {Import} item */
  #wayOn(item) {
    const { repair_of: repaired, status } = item;
    if (repaired) return button("Show the earlier import", () => this.#next.show(repaired));
    if (!wroteRows(item)) return button("Choose another file", this.#next.restart);
    return status !== "completed" && h("span.hint", {}, "To import the rest, start a new import.");
  }

  /** For rejects that were downloaded and corrected. @param {Import} item */
  #fixedFile(item) {
    if (this.#related.known?.repair_refusal !== null || this.#rejects.causes?.once) return null;
    /** @param {{target: HTMLInputElement}} event */
    const onchange = ({ target }) => {
      const [file] = target.files ?? [];
      this.#repair?.end();
      this.#repair = file ? new Repair(item, file, this.#signal, this.#showRepair) : null;
      target.value = "";
      redraw();
    };
    return [
      h(
        "div.actions.fixed-file",
        {},
        h("input.unseen", { id: "fixed", type: "file", onchange }),
        h("label.button", { for: "fixed" }, "Import the corrected download"),
        h("span.hint", {}, "Keep its last columns, which say where each record came from."),
      ),
      this.#repair && card("repair", "Your corrections", null, this.#repair.view()),
    ];
  }
}

/** @param {Import} item */
function title({ status, counts: { rejected } }) {
  if (status === "completed") return rejected > 0 ? `Imported, but for ${count(rejected, "record")}` : "Imported";
  return { failed: "The import did not finish", cancelled: "The import was stopped" }[String(status)] ?? "Importing";
}
