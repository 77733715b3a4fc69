// How the file is read and written, each part as it was found and open to change.

import { say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { field, input, select } from "../parts/controls.js";
import { LABELS, OPTIONS } from "../parts/options.js";

const ENCODINGS = [
  "UTF-8",
  "windows-1252",
  "windows-1250",
  "windows-1251",
  "ISO-8859-15",
  "macintosh",
  "UTF-16LE",
  "Shift_JIS",
  "GBK",
  "Big5",
  "EUC-KR",
];
/** @type {Texts} */
const DELIMITERS = { ",": "comma", ";": "semicolon", "\t": "tab", "|": "bar" };
/** @type {Texts} */
const MODES = {
  upsert: "Add new rows, update the others",
  insert: "Only add new rows",
  update: "Only update existing rows",
  append: "Add every record",
  mirror: "Mirror: also delete what the file lacks",
};

/** The options that have a control here. */
export const SETTINGS = ["sheet", "encoding", "delimiter", "header_row", "date_order", "decimal", "key", "mode"];

/** @param {import("./draft.js").Draft} draft @param {Preview | null} preview @param {MayGive} mayGive */
export function settings(draft, preview, mayGive) {
  const { options = {}, sheets = [], keys = [], error = null } = preview ?? {};
  const format = String(options.format ?? "csv");
  const isText = sheets.length === 0 && format !== "parquet";
  const hasRows = format === "csv" || format === "xlsx";
  /** @param {string} name */
  const bound = (name) =>
    /** @type {const} */ ([
      `setting-${name}`,
      draft.options.get(name) ?? "",
      (/** @type {string} */ value) => draft.options.set(name, value),
    ]);
  /** @param {string} name */
  const props = (name) => ({
    disabled: !mayGive(name),
    "aria-invalid": error?.options?.some((offer) => offer.name === name) && "true",
  });

  /** Its first choice is what was found. @param {string} name @param {string} label @param {string[]} values @param {Texts} labels */
  function choice(name, label, values, labels = {}, none = "Not known") {
    // The preview goes on with a guess where the import would not.
    const isOpen = error?.code === `ambiguous_${name}`;
    const [chosen, found] = [draft.options.get(name), isOpen ? "" : String(options[name] ?? "")];
    const shown = (/** @type {string} */ value) => (Object.hasOwn(labels, value) ? labels[value] : value);
    const first = chosen ? "As found" : found ? shown(found) : isOpen ? "Choose…" : none;
    const others = [...new Set([...values, chosen || []].flat())].filter((value) => chosen || value !== found);
    return field(
      label,
      select(...bound(name), [["", first], ...others.map((value) => [value, shown(value)])], props(name)),
    );
  }
  const fixed = (/** @type {string} */ name) => OPTIONS.get(name)?.slice(1) ?? [];
  const line = {
    type: "number",
    min: 1,
    placeholder: error?.code === "ambiguous_header" ? "Give its number" : String(options.header_row ?? "None"),
    ...props("header_row"),
  };
  const delimiters = Object.fromEntries(Object.entries(DELIMITERS).map(([mark, name]) => [mark, words(name)]));
  return h(
    "div.fields.settings",
    {},
    sheets.length > 0 && choice("sheet", "Sheet", sheets),
    isText && choice("encoding", "Encoding", ENCODINGS),
    isText && hasRows && choice("delimiter", "Delimiter", Object.keys(DELIMITERS), delimiters),
    hasRows && field("Header line", input(...bound("header_row"), line)),
    choice("date_order", "Date order", fixed("date_order"), LABELS, "Not needed so far"),
    choice("decimal", "Decimal mark", fixed("decimal"), LABELS, "Not needed so far"),
    say(
      [
        choice("key", "Key", keys.map(String), {}, error ? "Not known" : "None"),
        choice("mode", "Mode", fixed("mode"), MODES),
      ],
      null,
    ),
  );
}
