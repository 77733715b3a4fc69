// The fields of a new import.

import { say } from "../core/audience.js";
import { focus, h, redraw } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { button, field, input, select } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { loading, meter } from "../parts/layout.js";
import { OPTIONS, adminOnly, optionField } from "../parts/options.js";
import { A_SCHEMA, A_TABLE } from "./draft.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** @param {Draft} draft @param {import("./transfer.js").Transfer} transfer @param {boolean} isOver @param {(file: File) => void} take */
export function dropZone({ upload }, transfer, isOver, take) {
  const file = transfer.file ?? (upload && { name: upload.filename ?? "The file", size: upload.bytes });
  const stop = () => {
    transfer.stop();
    redraw();
    focus("file");
  };
  /** @param {{target: HTMLInputElement}} event */
  const onchange = ({ target }) => {
    if (target.files?.[0]) take(target.files[0]);
    // Or choosing the same file again, once it is fixed, would go unheard.
    target.value = "";
  };
  return h(
    "div.drop",
    { class: isOver ? "over" : file && "filled" },
    icon(file ? "file" : "upload"),
    h("strong", {}, file ? file.name : "Drop a file here"),
    h(
      "span.hint",
      { id: "file-hint" },
      file ? bytes(file.size) : say("CSV, Excel, JSON, NDJSON or Parquet, or a zip of them", "Such as CSV or Excel"),
    ),
    transfer.file && [
      meter("Upload", transfer.sent, transfer.file.size),
      h("span.sub", {}, `Uploading: ${bytes(transfer.sent)} so far`),
      button("Stop", stop),
    ],
    h("input.unseen", { id: "file", type: "file", "aria-describedby": "file-hint", onchange }),
    h("label.button", { for: "file" }, file ? "Choose another file" : "Choose a file"),
  );
}

/** @param {Draft} draft @returns {Child} */
export function destination(draft) {
  const { targets, target, me } = draft;
  if (!targets) return loading();
  const choices = [["", "Choose…"], ...targets.map(({ name }) => [name])];
  if (me.admin)
    choices.push([A_TABLE, "A table, by its name"], [A_SCHEMA, "The tables of a schema, one for each file"]);
  const none = choices.length === 1 && "This token has no target. Ask the admin for one.";
  const required = { required: true };
  const chooser = select("target", draft.choice, (choice) => (draft.choice = choice), choices, required);
  const table = input("table", draft.table, (name) => (draft.table = name), required);
  const schema = input("schema", draft.schema, (name) => (draft.schema = name), required);
  const writes = target?.table ? ["Writes to ", h("code", {}, target.table)] : "A set: it takes a zip or a workbook.";
  return [
    field("Target", chooser, target ? writes : none),
    draft.choice === A_SCHEMA &&
      field("Schema", schema, "Each file of a zip, or each sheet, fills the table of its name."),
    draft.choice === A_TABLE && field("Table", table, "Such as public.people. Fields fill the columns of their names."),
    target?.params.map((name) => param(draft, name)),
  ];
}

/** @param {Draft} draft @param {string} name */
function param(draft, name) {
  const isPinned = draft.isPinned(name);
  const value = isPinned ? draft.me.params[name] : (draft.params.get(name) ?? "");
  const props = { required: true, readonly: isPinned };
  const control = input(`param-${encodeURIComponent(name)}`, value, (text) => draft.params.set(name, text), props);
  return field(h("code", {}, name), control, isPinned ? "Set by your token." : "A param that this target needs.");
}

let isChoosingOption = false;

/** @param {Draft} draft @param {MayGive} mayGive @param {string[]} elsewhere Those that have controls of their own. */
export function options(draft, mayGive, elsewhere) {
  /** @param {string} name */
  const add = (name) => () => {
    draft.options.set(name, "");
    isChoosingOption = false;
    redraw();
    focus(`option-${name}`);
  };
  const listed = [...draft.options].filter(([name]) => !elsewhere.includes(name) || mayGive(name) === false);
  const rows = listed.map(([name, value]) => {
    const drop = () => {
      draft.options.delete(name);
      redraw();
      focus("add-option");
    };
    return h(
      "div.option",
      { key: name },
      optionField("option", { name }, value, (text) => draft.options.set(name, text)),
      button(icon("cross"), drop, { "aria-label": `Remove ${name}`, class: "plain" }),
      mayGive(name) === false && h("p.barred", { role: "alert" }, adminOnly(name)),
    );
  });
  const unused = [...OPTIONS.keys()].filter(
    (name) => !draft.options.has(name) && !elsewhere.includes(name) && mayGive(name),
  );

  // Not a select, where each press of an arrow key would add one.
  const chips = unused.map((name) => button(name, add(name), { key: name, class: "chip" }));
  const toggle = () => {
    isChoosingOption = !isChoosingOption;
    redraw();
  };
  const opener = button([icon("plus"), "Add an option"], toggle, {
    id: "add-option",
    "aria-expanded": String(isChoosingOption),
  });
  return [
    rows.length > 0 && h("div.fields", {}, rows),
    h("div.field", {}, h("div", {}, opener), isChoosingOption && h("div.chips", {}, chips)),
  ];
}
