// A target's text while it is edited, and applying it. An edit lasts through a reload.

import { request, requestText, targetPath } from "../core/api.js";
import { Problem } from "../core/problem.js";
import { stored } from "../core/stored.js";

/** In place of a target's name, which can hold no plus. */
export const NEW = "+";

/** @typedef {{text: string, applied: string, version: number}} State `applied` is the text of that version. */

export class Edit {
  /** Null until it is loaded. @type {State | null} */
  state;
  /** Why it was last refused, and the text that this is about. @type {{problem: Problem, text: string} | null} */
  refused = null;
  /** Those of the last time that it was applied. @type {Notice[] | null} */
  warnings = null;
  #name;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
    this.state = stored.get(`target ${name}`) ?? (name === NEW ? { text: "", applied: "", version: 0 } : null);
  }

  /** For the page of a new target to open with. @param {string} text */
  static prepare(text) {
    stored.set(`target ${NEW}`, { text, applied: "", version: 0 });
  }

  /** The version comes first: if the text is of a later one, applying it is refused. @param {AbortSignal} signal */
  async load(signal) {
    const path = targetPath(this.#name);
    const { version } = await request(path, { signal });
    const text = await requestText(path, { signal, accept: "application/toml" });
    this.refused = null;
    this.#set({ text, applied: text, version });
  }

  /** @param {string} text */
  write(text) {
    if (this.state) this.#set({ ...this.state, text });
  }

  /** Gives its name once it is stored. With another name than it had, it is a new target. @param {AbortSignal} signal */
  async apply(signal) {
    if (!this.state) return null;
    const { text, version } = this.state;
    // The server reads the TOML, and says so if its name is another.
    const name = text.match(/^\s*name\s*=\s*["']([^"'\n]+)/m)?.[1] ?? this.#name;
    const query = { target_version: String(name === this.#name ? version : 0) };
    const body = new Blob([text], { type: "application/toml" });
    [this.refused, this.warnings] = [null, null];
    try {
      const answer = await request(targetPath(name), { method: "PUT", query, body, signal, isSlow: true });
      this.warnings = answer.warnings ?? [];
      this.#set({ text: this.state.text, applied: text, version: answer.version });
      return name;
    } catch (error) {
      this.refused = { problem: Problem.from(error), text };
      return null;
    }
  }

  /** Goes on under the name that it was applied with. @param {string} name */
  rename(name) {
    stored.set(`target ${this.#name}`, null);
    this.#name = name;
  }

  /** The refusal's mistakes. One whose line has been edited since has none. @returns {Mistake[]} */
  get mistakes() {
    const [before, now] = [this.refused?.text, this.state?.text].map((text) => (text ?? "").split("\n"));
    return (this.refused?.problem.mistakes ?? []).map(({ line, message }) => {
      const places = line === null ? [] : [line, line + now.length - before.length];
      return { message, line: places.find((place) => now[place - 1] === before[(line ?? 0) - 1]) ?? null };
    });
  }

  /** @param {State} state */
  #set(state) {
    this.state = state;
    stored.set(`target ${this.#name}`, state.text === state.applied ? null : state);
  }
}
