// A rejected record as cells of text, and the line that imports it again with those that were edited.

import { object, parts } from "../core/json.js";

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

export class Cell {
  /** @param {string} path Within the record. @param {string} name Its field's. @param {string} json Empty if it is absent. */
  constructor(path, name, json) {
    this.path = path;
    this.name = name;
    this.json = json;
    /** @type {string} */
    this.first = json.startsWith('"') ? JSON.parse(json) : json === "null" ? "" : json;
    this.text = this.first;
  }

  /** Untouched, it is as it came. Emptied, it is null. A number or a boolean stays one if it can. */
  written() {
    const { text, first, json } = this;
    if (text === first) return json;
    const isBare = JSON_NUMBER.test(text)
      ? JSON_NUMBER.test(json)
      : [text, json].every((own) => /^(true|false)$/.test(own));
    return text === "" ? "null" : isBare ? text : JSON.stringify(text);
  }
}

export class RejectedRecord {
  /** @type {Cell[]} */
  cells = [];
  /** Those that the reject names. @type {Cell[]} */
  blamed;
  #line;
  #causes;
  #write;

  /** @param {string} line Of a download. @param {Causes} causes */
  constructor(line, causes) {
    /** @type {Reject} */
    this.reject = JSON.parse(line);
    this.#line = parts(line);
    this.#causes = causes;
    const record = new Map(this.#line).get("record") ?? "null";
    const column = this.reject.column ?? "";
    const field = causes.fields[column.replaceAll(/\[\d+]/g, "[]")] ?? column;
    const isLacking = field && !/[/[]/.test(column + field) && !parts(record).some(([name]) => isAlike(name, field));
    if (this.reject._reject_origin.rows) this.#write = this.#rows(record);
    else if (record.startsWith('"')) this.#write = this.#broken(record);
    else this.#write = this.#value(record, "", "", isLacking && record.startsWith("{") ? [[field, ""]] : []);
    this.blamed = this.cells.filter((cell) => field && isAlike(cell.name, field));
  }

  get isEdited() {
    return this.cells.some(({ text, first }) => text !== first);
  }

  line() {
    return object(this.#line.map(([name, json]) => [name, name === "record" ? this.#write() : json]));
  }

  /**
   * Adds its cells, and gives the way to write it again.
   * @param {string} json @param {string} path @param {string} name @param {[string, string][]} more Members to add.
   * @returns {() => string}
   */
  #value(json, path, name, more = []) {
    const [inner, isArray] = [[...parts(json), ...more], json.startsWith("[")];
    if (inner.length === 0) {
      const cell = new Cell(path, name, json);
      this.cells.push(cell);
      return () => cell.written();
    }
    const writers = inner.map(([key, own]) =>
      isArray ? this.#value(own, `${path}[${key}]`, name) : this.#value(own, path ? `${path}.${key}` : key, key),
    );
    if (isArray) return () => `[${writers.map((write) => write()).join(",")}]`;
    /** @returns {[string, string][]} */
    const written = () => inner.map(([key], place) => [key, writers[place]()]);
    return () => object(written().filter(([, own]) => own !== ""));
  }

  /** A sheet's row, or a group of them. One that did not fit the header is an array of texts. @param {string} json @returns {() => string} */
  #rows(json, path = "") {
    const inner = parts(json).map(([, own]) => own);
    if (!json.startsWith("[")) return this.#value(json, path, "");
    if (inner.some((own) => /^[[{]/.test(own))) {
      const writers = inner.map((own, place) => this.#rows(own, `Row ${place + 1}`));
      return () => `[${writers.map((write) => write()).join(",")}]`;
    }
    const { header } = this.#causes;
    const cells = Array.from({ length: Math.max(header.length, inner.length) }, (_, place) => {
      const name = header[place] ?? "";
      return new Cell([path, name || `Extra field ${place + 1}`].filter(Boolean).join("."), name, inner[place] ?? "");
    });
    this.cells.push(...cells);
    // It gets its names only once someone has seen to it and it fits, as its values may be under the wrong ones.
    return () => {
      if (cells.every(({ text, first }) => text === first)) return json;
      if (cells.slice(header.length).some((cell) => cell.text)) return JSON.stringify(cells.map((cell) => cell.text));
      const named = cells.filter((cell) => (cell.name ? cell.written() : cell.text));
      return object(named.map((cell) => [cell.name, cell.written()]));
    };
  }

  /** The text of a line that was not JSON. @param {string} json */
  #broken(json) {
    const cell = new Cell("The line", "", json);
    this.cells.push(cell);
    return () => {
      try {
        JSON.parse(cell.text);
        return cell.text.replaceAll(/[\r\n]/g, " ");
      } catch {
        return JSON.stringify(cell.text);
      }
    };
  }
}

/** As a field matches a column. @param {string} one @param {string} other */
function isAlike(one, other) {
  const [ours, theirs] = [one, other].map((name) => name.toLowerCase().replaceAll(/[\s_-]/g, ""));
  return ours === theirs;
}
