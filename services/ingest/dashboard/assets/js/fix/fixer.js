// Fixing a few rejects in place, and importing them as a repair.

import { importPath, newKey, request, requestLines } from "../core/api.js";
import { focus, h, redraw } from "../core/dom.js";
import { count } from "../core/format.js";
import { hasEnded, stands, stemOf } from "../core/imports.js";
import { hasOwnLine } from "../import/cause.js";
import { ButtonRequest } from "../parts/button-request.js";
import { button, field, form, input, submit, textArea } from "../parts/controls.js";
import { card } from "../parts/layout.js";
import { RejectedRecord } from "./record.js";

/** More are quicker to fix in a spreadsheet. */
const MOST_REJECTS = 100;

export class Fixer {
  /** Null unless it is open. @type {RejectedRecord[] | null} */
  #records = null;
  /** Those that show all of their cells. @type {Set<RejectedRecord>} */
  #unfolded = new Set();
  #request = new ButtonRequest();
  /** Every attempt carries this key, so only one can succeed. */
  #key = newKey();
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
      });
      focus("fix-form");
    };
    return !this.#records && button("Fix them here", open, { class: "primary", busy: this.#request.busy });
  }

  /** @param {Import} item */
  view(item) {
    const [records, { busy }] = [this.#records, this.#request];
    if (!records) return this.#request.view();
    const edited = records.filter((record) => record.isEdited).length;
    const close = () => {
      this.#records = null;
      redraw();
    };
    const send = () =>
      this.#request.run(async () => {
        const query = {
          repair_of: item.id,
          filename: `${stemOf(item).replace(/-fixed$/, "")}-fixed.ndjson`,
          dry_run: "false",
        };
        const body = new Blob(records.map((record) => `${record.line()}\n`));
        this.#onSent(await request("imports", { method: "POST", query, body, key: this.#key, signal: this.#signal }));
      });
    const fields = form(
      send,
      h(
        "ul.fixes",
        { id: "fix-form", tabindex: -1 },
        records.map((record, place) => this.#record(record, place)),
      ),
      this.#request.view(),
      h(
        "div.actions",
        {},
        submit(`Import ${count(records.length, "record")}`, busy),
        button("Close", close),
        h("span.hint", {}, `${edited} edited. Any that is still wrong comes back with its reason.`),
      ),
    );
    return card("fix", "Fix the rejected records", null, fields);
  }

  /** @param {RejectedRecord} record @param {number} place */
  #record(record, place) {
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
      const set = (/** @type {string} */ text) => (cell.text = text);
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
        reject.message,
      ),
      h("div.fields", {}, controls, isFolded && button("Show all fields", unfold, { class: "plain" })),
    );
  }
}
