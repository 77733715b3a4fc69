// What the user has chosen for a new import. It lasts through a reload, and a visit to another page.

import { stored } from "../core/stored.js";
import { given, isOfMapping } from "../parts/options.js";

/** In place of a target's name, which can hold no slash. */
export const [A_TABLE, A_SCHEMA] = ["/table", "/schema"];

/** Those that say what to do with records, and so may suit the next file too. All others describe one file. */
const OF_WRITING = [
  "mode",
  "key",
  "commit",
  "ordered",
  "max_rejects",
  "max_deletes",
  "blank",
  "journal",
  "returning",
  "concurrency",
  "chunk_records",
  "max_rate",
];

export class Draft {
  /** @type {Upload | null} */
  upload = null;
  choice = "";
  table = "";
  schema = "public";
  /** @type {Map<string, string>} */
  params = new Map();
  /** @type {Map<string, string>} */
  options = new Map();
  /** The column that the user has chosen for a field, or "" to drop it. The latest choice is last. @type {Map<string, string>} */
  columns = new Map();
  /** A dry run whose start has had no answer. @type {string | null} */
  starting = null;
  /** Null until they are loaded. @type {Target[] | null} */
  targets = null;

  /** @param {Me} me */
  constructor(me) {
    const { params, options, columns, ...rest } = stored.get("draft") ?? {};
    Object.assign(this, rest, { params: new Map(params), options: new Map(options), columns: new Map(columns) });
    this.me = me;
  }

  /** For the next one to begin as an earlier import was asked for. @param {Upload & {query: Texts}} held */
  static prepare({ query: { target, table, ...rest }, ...upload }) {
    const all = Object.entries(rest).filter(([name]) => name !== "dry_run");
    /** @param {string} prefix */
    const under = (prefix) =>
      all.flatMap(([name, value]) => (name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : []));
    const options = all.filter(([name]) => !name.startsWith("param.") && !isOfMapping(name));
    const columns = [
      ...under("drop.").map(([name]) => [name, ""]),
      ...under("map.").map(([column, name]) => [name, column]),
    ];
    stored.set("draft", {
      upload,
      choice: target ?? A_TABLE,
      table: table ?? "",
      params: under("param."),
      options,
      columns,
    });
  }

  keep() {
    const { upload, choice, table, schema, starting } = this;
    const [params, options, columns] = [this.params, this.options, this.columns].map((map) => [...map]);
    stored.set("draft", { upload, choice, table, schema, starting, params, options, columns });
  }

  static forget() {
    stored.set("draft", null);
  }

  /** Nothing that was said of the last file is taken to hold for the next. */
  dropFile() {
    this.upload = null;
    this.columns.clear();
    this.options = new Map([...this.options].filter(([name]) => OF_WRITING.includes(name)));
  }

  get target() {
    return this.targets?.find((target) => target.name === this.choice);
  }

  get isSet() {
    return this.choice === A_SCHEMA || (this.target !== undefined && (this.target.set ?? !this.target.table));
  }

  /** Whether it says where the records go, with all that this needs. */
  get hasDestination() {
    const isGiven = (/** @type {string} */ name) => this.isPinned(name) || this.params.get(name)?.trim();
    if (this.choice.startsWith("/")) return Object.values(this.#destination()).every(Boolean);
    return this.target?.params.every(isGiven) ?? false;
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
      else if (name !== "dry_run") this.options.set(name, value);
    }
  }

  /** @param {string} name A field's. @param {string} column */
  assign(name, column) {
    this.columns.delete(name);
    this.columns.set(name, column);
  }

  /** But for the file and its mapping. @returns {Texts} */
  query() {
    const params = [...this.params].filter(([name]) => this.target?.params.includes(name) && !this.isPinned(name));
    return {
      ...given(this.options),
      ...given(params.map(([name, value]) => [`param.${name}`, value.trim()])),
      ...this.#destination(),
    };
  }

  /** @returns {Texts} */
  #destination() {
    if (this.choice === A_SCHEMA) return { schema: this.schema.trim() };
    return this.choice === A_TABLE ? { table: this.table.trim() } : { target: this.choice };
  }

  /** All that the file's fields depend on. */
  readingTerms() {
    return JSON.stringify([this.upload?.id, this.query(), this.target?.version]);
  }

  /** All that a dry run's result depends on here. */
  terms() {
    return JSON.stringify([this.readingTerms(), [...this.columns]]);
  }
}
