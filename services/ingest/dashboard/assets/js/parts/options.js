// Controls for an import's options, and the form that an error offers.

import { audience } from "../core/audience.js";
import { h, redraw } from "../core/dom.js";
import { button, field, form, input, select, submit } from "./controls.js";

const MOST_CHIPS = 8;

/** Each option's hint, then its choices if it has a fixed few. @type {Map<string, string[]>} */
export const OPTIONS = new Map(
  Object.entries({
    mode: ["Mirror also deletes the rows that the file lacks.", "upsert", "insert", "update", "append", "mirror"],
    key: ["The columns that identify a row, comma-separated."],
    commit: ["Atomic writes everything or nothing.", "chunk", "atomic"],
    ordered: ["Whether to wait for earlier imports into the table.", "true", "false"],
    max_rejects: ["A count, or a share such as 5%, past which the import fails."],
    max_deletes: ["The most rows that a mirror may delete: a count, or a share such as 80%."],
    unknown_columns: ["What becomes of fields that match no column.", "reject", "ignore"],
    unknown_files: ["What becomes of a set's files that match no table or pattern.", "reject", "ignore"],
    format: ["How to read the file.", "csv", "xlsx", "ndjson", "json", "parquet"],
    encoding: ["Such as windows-1252."],
    delimiter: ["comma, semicolon, tab, bar, or the character itself."],
    sheet: ["The name of the workbook's sheet."],
    header_row: ["The line that holds the header, from 1."],
    field_names: ["For a file with no header: its fields' names, comma-separated. An empty name drops that field."],
    footer_rows: ["How many rows at the end are no records, such as totals."],
    short_rows: ["What becomes of a row that ends early: with absent, it lacks its last fields.", "reject", "absent"],
    decimal: ["The mark before a number's decimals.", ".", ","],
    date_order: ["Whether the day or the month comes first.", "dmy", "mdy"],
    years_from: ["The first year that two digits can mean, such as 1950."],
    timezone: ["The zone of times that name none, such as Europe/Berlin."],
    null: ["A text that means NULL, such as NA."],
    trim: ["Whether to drop the white space around text too.", "true", "false"],
    blank: ["What an empty field does: null clears the stored value, and keep leaves it.", "null", "keep"],
    currency: ["A symbol or code that may stand before or after a number, such as $ or EUR."],
    journal: ["Whether to keep what it changes. Without that it has no changes to show, and no undo.", "true", "false"],
    returning: ["Columns to report for each record, comma-separated."],
    concurrency: ["Chunks committing at once. 1 keeps the file's order."],
    chunk_records: ["The most records in a chunk."],
    max_rate: ["The most records to commit in a second, to spare a busy database."],
  }),
);

/** @type {Texts} */
export const LABELS = {
  ".": "Point: 1,234.5",
  ",": "Comma: 1.234,5",
  dmy: "Day first (dmy)",
  mdy: "Month first (mdy)",
};

/** @param {string} place Keeps ids apart. @param {Offer} offer @param {string} value @param {(value: string) => void} set */
export function optionField(place, { name, values = [] }, value, set) {
  const id = `${place}-${encodeURIComponent(name)}`;
  const mapping = name.startsWith("map.") ? "The field that fills this column." : "";
  const [hint, ...choices] = OPTIONS.get(name) ?? [mapping];
  const label = h("code", {}, name);
  if (choices.length) {
    const offered = (values.length ? values : choices).map((choice) => [choice, LABELS[choice]]);
    return field(label, select(id, value, set, [["", "Not set"], ...offered]), hint);
  }
  const take = (/** @type {string} */ suggestion) => () => {
    set(suggestion);
    redraw();
  };
  const chips = values
    .slice(0, MOST_CHIPS)
    .map((suggestion) => button(suggestion, take(suggestion), { class: "chip" }));
  return field(label, input(id, value, set), [hint, chips.length > 0 && h("div.chips", {}, chips)]);
}

/** @param {string} name */
export const isOfMapping = (name) => /^(map\.|drop\.|unknown_columns$)/.test(name);

/** Those that have been given a value. @param {Iterable<[string, string]>} options @returns {Texts} */
export const given = (options) => Object.fromEntries([...options].filter(([, value]) => value !== ""));

/** @param {string} name */
export const adminOnly = (name) => [
  "Only the admin may give ",
  h("code", {}, name),
  ". Ask them to set it in the target, or to allow it there.",
];

/**
 * How to run with other options.
 * @typedef {{label: string, busy: boolean, mayGive: MayGive, apply: (options: Texts) => void, remap?: () => void}} Again
 * With `remap`, fields are matched on a screen of their own.
 */

/** The options that an error names, as a form. */
export class Remedy {
  /** @type {Map<string, string>} */
  #values = new Map();
  #place;

  /** @param {string} place Keeps ids apart. */
  constructor(place) {
    this.#place = place;
  }

  /** @param {{options?: Offer[]}} error @param {Again} again */
  view({ options: all = [] }, { label, busy, mayGive, apply, remap }) {
    // A customer has the settings above, and no options.
    if (audience.isCustomer) return null;
    const options = all.filter(({ name }) => !(remap && isOfMapping(name)));
    const chosen = given(this.#values);
    const isBarred = busy || Object.keys(chosen).length === 0;
    const fields = options
      .filter(({ name }) => mayGive(name))
      .map((offer) =>
        optionField(this.#place, offer, this.#values.get(offer.name) ?? "", (value) =>
          this.#values.set(offer.name, value),
        ),
      );
    const act = () => isBarred || apply(chosen);
    return [
      remap && options.length < all.length && h("div.actions", {}, button("Review the mapping", remap, { busy })),
      options.map(({ name }) => mayGive(name) === false && h("p.barred", {}, adminOnly(name))),
      fields.length > 0 && h("div.remedy", {}, form(act, h("div.fields", {}, fields), submit(label, isBarred))),
    ];
  }
}
