// Fixing a few rejects in place, and importing them as a repair.

import { importPath, requestLines } from "../core/api.js";
import { say } from "../core/audience.js";
import { focus, h, redraw } from "../core/dom.js";
import { count } from "../core/format.js";
import { hasEnded, stands } from "../core/imports.js";
import { rejectText } from "../core/plain.js";
import { stored } from "../core/stored.js";
import { hasOwnLine } from "../import/cause.js";
import { ButtonRequest } from "../parts/button-request.js";
import { button, field, input, textArea } from "../parts/controls.js";
import { card } from "../parts/layout.js";
import { RejectedRecord } from "./record.js";
import { Repair } from "./repair.js";

/** More are quicker to fix in a spreadsheet. */
const MOST_REJECTS = 100;

export class Fixer {
  /** Null unless it is open. @type {RejectedRecord[] | null} */
  #records = null;
  /** Those that show all of their cells. @type {Set<RejectedRecord>} */
  #unfolded = new Set();
  #request = new ButtonRequest();
  /** @type {Repair | null} */
  #repair = null;
  #parts;
  #signal;
  #onSent;

  /**
   * @param {{rejects: import("../import/rejects.js").Rejects, related: import("../import/related.js").Related}} parts
   * @param {AbortSignal} signal @param {(repair: Import) => unknown} onSent
   */
  constructor(parts, signal, onSent) {
    this.#parts = parts;
    this.#signal = signal;
    this.#onSent = onSent;
  }

  /** The button that opens it, if the rejects can be fixed here. @param {Import} item */
  opener(item) {
    const [{ causes }, { known }] = [this.#parts.rejects, this.#parts.related];
    const isFew = hasEnded(item) && !item.set && item.counts.rejected <= MOST_REJECTS;
    if (!isFew || !causes || causes.once || !known || known.repair_refusal || known.later.some(stands)) return null;
    const open = async () => {
      await this.#request.run(async () => {
        const lines = await requestLines(`${importPath(item.id)}/rejects`, { signal: this.#signal });
        this.#records = lines.map((line) => new RejectedRecord(line, causes));
        const [cells, kept] = [this.#records.flatMap((record) => record.cells), stored.get("fixes")];
        for (const [place, text] of kept?.id === item.id ? kept.texts : []) cells[place].text = text;
      });
      focus("fix-form");
    };
    return !this.#records && button("Fix them here", open, { class: "primary", busy: this.#request.busy });
  }

  /** @param {Import} item */
  view(item) {
    const [records, busy] = [this.#records, this.#repair?.isBusy ?? false];
    if (!records) return this.#request.view();
    const edited = records.filter((record) => record.isEdited).length;
    const close = () => {
      this.#forgetRepair();
      this.#records = null;
      redraw();
    };
    const send = () => {
      this.#forgetRepair();
      const body = new Blob(records.map((record) => `${record.line()}\n`));
      this.#repair = new Repair(item, body, this.#signal, this.#onSent);
      redraw();
    };
    const list = records.map((record, place) => this.#record(record, place, item));
    return card(
      "fix",
      say("Fix the rejected records", "Correct these records"),
      null,
      h("fieldset", { disabled: busy }, h("ul.fixes", { id: "fix-form", tabindex: -1 }, list)),
      h(
        "div.actions",
        {},
        button(`Import ${count(records.length, "record")}`, send, { class: !this.#repair && "primary", busy }),
        button("Close", close),
        h("span.hint", {}, `${edited} edited. Any that is still wrong comes back with its reason.`),
      ),
      this.#repair?.view(),
    );
  }

  #forgetRepair() {
    this.#repair?.end();
    this.#repair = null;
  }

  /** What was tried no longer holds, and what is typed lasts through a reload. @param {Import} item */
  #edited({ id }) {
    this.#forgetRepair();
    const cells = this.#records?.flatMap((record) => record.cells) ?? [];
    stored.set("fixes", {
      id,
      texts: cells.flatMap(({ text, first }, place) => (text === first ? [] : [[place, text]])),
    });
  }

  /** @param {RejectedRecord} record @param {number} place @param {Import} item */
  #record(record, place, item) {
    const { reject, cells, blamed } = record;
    const isFolded = blamed.length > 0 && blamed.length < cells.length && !this.#unfolded.has(record);
    const unfold = () => {
      this.#unfolded.add(record);
      redraw();
      focus(`fix-${place}-0`);
    };
    const controls = (isFolded ? blamed : cells).map((cell) => {
      const isBlamed = blamed.includes(cell) && cell.text === cell.first;
      // An input would drop the line breaks.
      const control = /[\r\n]/.test(cell.first) ? textArea : input;
      const set = (/** @type {string} */ text) => {
        cell.text = text;
        this.#edited(item);
      };
      return field(
        cell.path || "Value",
        control(`fix-${place}-${cells.indexOf(cell)}`, cell.text, set, { "aria-invalid": isBlamed && "true" }),
      );
    });
    return h(
      "li",
      { role: "group", "aria-labelledby": `fix-${place}` },
      h(
        "p",
        { id: `fix-${place}` },
        h("strong", {}, hasOwnLine(reject) ? `Line ${reject.line}` : `Record ${reject.index}`),
        " ",
        rejectText(reject.code, reject.message),
      ),
      h("div.fields", {}, controls, isFolded && button("Show all fields", unfold, { class: "plain" })),
    );
  }
}
