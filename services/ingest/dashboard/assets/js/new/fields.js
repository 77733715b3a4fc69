// The table of fields against columns.

import { focus, h, redraw } from "../core/dom.js";
import { count } from "../core/format.js";
import { button, select } from "../parts/controls.js";

/** Each select lists every column. Past so many entries in all, only the one in use does. */
const MOST_ENTRIES = 3000;

/** @param {"good" | "warn" | "bad" | "quiet"} tone @param {string} text */
const mark = (tone, text) => h(`span.mark.${tone}`, {}, text);

export class FieldTable {
  #inUse = -1;
  #draft;

  /** @param {import("./draft.js").Draft} draft */
  constructor(draft) {
    this.#draft = draft;
  }

  /** @param {Preview} preview @param {import("./mapping.js").Mapping} mapping */
  view(preview, mapping) {
    const { fields, columns } = preview;
    const heads = ["Field in the file", "Samples", "Column", "State"].map((head) => h("th", { scope: "col" }, head));
    const unfilled = columns
      .filter(({ filled }) => !filled)
      .toSorted((a, b) => Number(b.required) - Number(a.required));
    const hasHeader = !String(preview.options.format).endsWith("json");
    const rest = unfilled.map(({ name, type, required }) =>
      h(
        "tr.unfilled",
        { key: `column ${name}` },
        h("th.quiet", { scope: "row" }, hasHeader ? "No field" : this.#namer(name)),
        h("td.samples"),
        h("td", {}, h("code", {}, name), " ", h("span.sub", {}, type)),
        h("td", {}, required ? mark("bad", "Required") : mark("quiet", "Not filled")),
      ),
    );
    const { choices } = mapping;
    const rows = fields.map((own, place) => this.#row(own, place, { mapping, choices, preview }));
    return [
      h(
        "p",
        { role: "status" },
        summary(preview, unfilled),
        mapping.isRemembered && " The mapping is the one last used for these fields.",
      ),
      h("table.mapping", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows, rest)),
    ];
  }

  /** For a field that none of the first records has. @param {string} column */
  #namer(column) {
    const [option, { options }] = [`map.${column}`, this.#draft];
    const add = () => {
      options.set(option, options.get(option) ?? "");
      redraw();
      focus(`option-${encodeURIComponent(option)}`);
    };
    return button("Name a field", add, { class: "chip" });
  }

  /**
   * @param {PreviewField} field @param {number} place
   * @param {{mapping: import("./mapping.js").Mapping, choices: PreviewColumn[], preview: Preview}} all
   */
  #row({ name, samples, use, columns, reason }, place, { mapping, choices, preview }) {
    const [id, chosen] = [`field-${place}`, mapping.columns.get(name)];
    const isListed = this.#inUse === place || choices.length * preview.fields.length <= MOST_ENTRIES;
    const entries = choices
      .filter((own) => isListed || own.name === chosen)
      .map((own) => [own.name, own.name + (own.required ? " (required)" : "")]);
    const onfocus = () => {
      this.#inUse = place;
      redraw();
    };
    const control =
      chosen === undefined
        ? h("code", {}, columns.join(", "))
        : h(
            "div.field",
            {},
            select(id, chosen, (column) => this.#draft.assign(name, column), [["", "Drop this field"], ...entries], {
              onfocus,
              onpointerdown: onfocus,
            }),
          );
    const states = {
      mapped: mapping.guessed.has(name) ? mark("warn", "Suggested") : mark("good", "Mapped"),
      fixed: mark("good", "Set by the target"),
      dropped: mark("warn", "Dropped"),
      unknown: mark("bad", "No column"),
    };
    const label = name || "(no name)";
    return h(
      "tr",
      { key: `field ${place}` },
      h("th", { scope: "row" }, chosen === undefined ? label : h("label", { for: id }, label)),
      h("td.samples.sub", {}, samples.join(" · ") || "(empty)"),
      h("td", {}, control, use !== "mapped" && reason && h("div.sub", {}, reason)),
      h("td", {}, states[use]),
    );
  }
}

/** @param {Preview} preview @param {PreviewColumn[]} unfilled */
function summary({ fields }, unfilled) {
  const used = fields.filter(({ use }) => use === "mapped" || use === "fixed").length;
  const required = unfilled.filter((column) => column.required).length;
  return [
    `${used} of ${count(fields.length, "field")} will be imported.`,
    required > 0 && h("strong.error", {}, ` No field fills ${count(required, "required column")}.`),
  ];
}
