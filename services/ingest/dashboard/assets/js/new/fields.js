// The table of fields against columns.

import { audience, fieldOf, labelOf, say } from "../core/audience.js";
import { focus, h, redraw } from "../core/dom.js";
import { count } from "../core/format.js";
import { button, select } from "../parts/controls.js";

/** Each select lists every column. Past so many entries in all, only the one in use does. */
const MOST_ENTRIES = 3000;

/** @param {"good" | "warn" | "bad" | "quiet"} tone @param {string} text */
const mark = (tone, text) => h(`span.mark.${tone}`, {}, text);

/** A customer is offered only what the template has. @param {PreviewColumn} column */
const isOffered = ({ name }) => !audience.isCustomer || fieldOf(name) !== undefined;

/** @param {string} column */
function description(column) {
  const text = fieldOf(column)?.description;
  return text && h("div.sub", {}, text);
}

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
    const heads = ["Field in the file", "Samples", say("Column", "Imported as"), "State"].map((head) =>
      h("th", { scope: "col" }, head),
    );
    const unfilled = columns
      .filter((column) => !column.filled && isOffered(column))
      .toSorted((a, b) => Number(b.required) - Number(a.required));
    const hasHeader = !String(preview.options.format).endsWith("json");
    const rest = unfilled.map(({ name, type, required }) =>
      h(
        "tr.unfilled",
        { key: `column ${name}` },
        h("th.quiet", { scope: "row" }, hasHeader ? "No field" : say(this.#namer(name), "No field")),
        h("td.samples"),
        h("td", {}, say([h("code", {}, name), " ", h("span.sub", {}, type)], labelOf(name)), description(name)),
        h("td", {}, required ? mark("bad", "Required") : mark("quiet", "Not filled")),
      ),
    );
    const choices = mapping.choices.filter((column) => column.filled || isOffered(column));
    const rows = fields.map((own, place) => this.#row(own, place, { mapping, choices, preview }));
    return [
      h(
        "p",
        { role: "status" },
        summary(preview, unfilled),
        mapping.isRemembered &&
          say(" The mapping is the one last used for these fields.", " They are matched as they were last time."),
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
      .map((own) => [own.name, labelOf(own.name) + (own.required ? " (required)" : "")]);
    const onfocus = () => {
      this.#inUse = place;
      redraw();
    };
    const control =
      chosen === undefined
        ? h(say("code", "span"), {}, columns.map(labelOf).join(", "))
        : h(
            "div.field",
            {},
            select(
              id,
              chosen,
              (column) => this.#draft.assign(name, column),
              [["", say("Drop this field", "Do not import")], ...entries],
              { onfocus, onpointerdown: onfocus },
            ),
          );
    const states = {
      mapped: mapping.guessed.has(name) ? mark("warn", "Suggested") : mark("good", say("Mapped", "Matched")),
      fixed: mark("good", say("Set by the target", "Matched")),
      dropped: mark("warn", say("Dropped", "Left out")),
      unknown: mark("bad", say("No column", "Not matched")),
    };
    const label = name || "(no name)";
    return h(
      "tr",
      { key: `field ${place}` },
      h("th", { scope: "row" }, chosen === undefined ? label : h("label", { for: id }, label)),
      h("td.samples.sub", {}, samples.join(" · ") || "(empty)"),
      h(
        "td",
        {},
        control,
        description(columns[0] ?? ""),
        use !== "mapped" && reason && say(h("div.sub", {}, reason), null),
      ),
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
    required > 0 &&
      h("strong.error", {}, ` No field fills ${count(required, say("required column", "required value"))}.`),
  ];
}
