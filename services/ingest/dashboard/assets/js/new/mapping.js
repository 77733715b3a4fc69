// Which column each field fills: by its name, then by what the server suggests, then by the user's choices.

/** Past this, they are dropped as a whole, since each would lengthen the URL. */
const MOST_DROPS = 50;

export class Mapping {
  /** For each field that the target does not fix: its column, or "" if it is dropped. @type {Map<string, string>} */
  columns = new Map();
  /** The fields whose column is the server's guess. @type {Set<string>} */
  guessed = new Set();
  isRemembered = false;
  #plain;

  /** @param {Preview} plain With no mapping given. @param {Map<string, string>} chosen */
  constructor(plain, chosen) {
    this.#plain = plain;
    // Its fields may be those of another sheet or line than the user will choose.
    if (["ambiguous_sheet", "ambiguous_header"].includes(plain.error?.code ?? "")) return;
    for (const { name, use, columns } of plain.fields)
      if (name && use !== "fixed") this.columns.set(name, columns[0] ?? "");
    this.isRemembered = plain.remembered;
    for (const [option, value] of Object.entries(plain.suggested)) {
      const [kind, subject] = option.split(/\.(.*)/s);
      if (kind === "drop") this.#assign(subject, "");
      else if (this.#assign(value, subject) && !plain.remembered) this.guessed.add(value);
    }
    for (const [name, column] of chosen) this.#assign(name, column);
  }

  /** The field that had the column is dropped. False if either is not there. @param {string} name @param {string} column */
  #assign(name, column) {
    if (!this.columns.has(name) || (column && !this.choices.some((own) => own.name === column))) return false;
    for (const [other, taken] of this.columns) {
      if (other === name || (column && taken === column)) {
        this.columns.set(other, other === name ? column : "");
        this.guessed.delete(other);
      }
    }
    return true;
  }

  /** The columns that no fixed field fills. */
  get choices() {
    const fixed = this.#plain.fields.flatMap(({ use, columns }) => (use === "fixed" ? columns : []));
    return this.#plain.columns.filter(({ name }) => !fixed.includes(name));
  }

  /** What an import needs beside the draft's own.  @returns {Texts} */
  options() {
    const free = this.#plain.fields.filter(({ name }) => this.columns.has(name));
    const moved = free.filter(({ name, columns }) => (this.columns.get(name) || columns[0]) !== columns[0]);
    const dropped = free.filter(({ name, use }) => !this.columns.get(name) && use !== "dropped");
    const hasNameless = this.columns.size > 0 && this.#plain.fields.some(({ name, use }) => !name && use === "unknown");
    const ignores = dropped.length > MOST_DROPS || hasNameless;
    return Object.fromEntries([
      ...moved.map(({ name }) => [`map.${this.columns.get(name)}`, name]),
      ...dropped.filter(({ use }) => !ignores || use !== "unknown").map(({ name }) => [`drop.${name}`, "true"]),
      ...(ignores ? [["unknown_columns", "ignore"]] : []),
    ]);
  }
}
