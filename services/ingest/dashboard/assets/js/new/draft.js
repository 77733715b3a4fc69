// What the user has chosen for a new import.

import { given } from "../parts/options.js";

/** In place of a target's name, which can hold no slash. */
export const [A_TABLE, A_SCHEMA] = ["/table", "/schema"];

export class Draft {
  /** @type {File | null} */
  file = null;
  /** Null until they are loaded. @type {Target[] | null} */
  targets = null;
  choice = "";
  table = "";
  schema = "public";
  /** @type {Map<string, string>} */
  params = new Map();
  /** @type {Map<string, string>} */
  options = new Map();
  isChoosingOption = false;

  /** @param {Me} me */
  constructor(me) {
    this.me = me;
  }

  get target() {
    return this.targets?.find((target) => target.name === this.choice);
  }

  /** @param {Target[]} targets */
  offer(targets) {
    const choices = [...targets.map((target) => target.name), ...(this.me.admin ? [A_TABLE] : [])];
    this.targets = targets;
    if (![...choices, A_SCHEMA].includes(this.choice)) this.choice = choices.length === 1 ? choices[0] : "";
  }

  /** @param {string} name */
  isPinned(name) {
    return Object.hasOwn(this.me.params, name);
  }

  /** @param {Texts} options Named as on the query string. */
  apply(options) {
    for (const [name, value] of Object.entries(options)) {
      if (name.startsWith("param.")) this.params.set(name.slice("param.".length), value);
      else this.options.set(name, value);
    }
  }

  /** @returns {Texts} */
  query() {
    const params = [...this.params].filter(([name]) => this.target?.params.includes(name));
    return {
      ...given(this.options),
      ...given(params.map(([name, value]) => [`param.${name}`, value])),
      ...this.#destination(),
      filename: this.file?.name ?? "",
    };
  }

  /** @returns {Texts} */
  #destination() {
    if (this.choice === A_SCHEMA) return { schema: this.schema.trim() };
    return this.choice === A_TABLE ? { table: this.table.trim() } : { target: this.choice };
  }

  /** Beside the file, all that a dry run's result depends on here. */
  terms() {
    return JSON.stringify([this.query(), this.target?.version]);
  }
}
