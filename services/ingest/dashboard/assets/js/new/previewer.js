// Keeps a draft's preview up to date: first as its fields match by themselves, and then with their mapping.

import { request, uploadPath } from "../core/api.js";
import { poll, within } from "../core/poll.js";
import { Mapping } from "./mapping.js";

const TYPING_MS = 250;

export class Previewer {
  /** The last that came, which stays on show until the next. @type {Preview | null} */
  preview = null;
  /** Why there is none. @type {import("../core/problem.js").Problem | null} */
  problem = null;
  isLoading = false;
  /** With no mapping, and what it was asked for with. @type {{preview: Preview, terms: string} | null} */
  #plain = null;
  #terms = "";
  #upload = "";
  #draft;
  #signal;
  /** @type {AbortController | undefined} */
  #asking;

  /** @param {import("./draft.js").Draft} draft  @param {AbortSignal} signal */
  constructor(draft, signal) {
    this.#draft = draft;

    this.#signal = signal;
  }

  get mapping() {
    return this.#plain && new Mapping(this.#plain.preview, this.#draft.columns);
  }

  /** All that an import of the draft is asked for with, but for its file. */
  query() {
    return { ...this.mapping?.options(), ...this.#draft.query() };
  }

  /** Asks again if the draft has changed. */
  update() {
    const { upload, hasDestination, isSet } = this.#draft;
    const id = (hasDestination && !isSet && upload?.id) || "";
    const terms = id && this.#draft.terms();
    if (terms === this.#terms) return;
    this.#asking?.abort();
    if (id !== this.#upload) [this.preview, this.#plain] = [null, null];
    [this.#terms, this.#upload, this.problem, this.isLoading] = [terms, id, null, Boolean(id)];
    if (!id) return;
    const { signal } = (this.#asking = within(this.#signal));
    /** @param {import("../core/problem.js").Problem} problem */
    const refused = (problem) => ([this.problem, this.isLoading] = [problem, false]);
    setTimeout(() => poll(signal, () => this.#load(id, signal), refused), TYPING_MS);
  }

  /** @param {string} id @param {AbortSignal} signal */
  async #load(id, signal) {
    /** @param {Texts} query @returns {Promise<Preview>} */
    const ask = async (query) => {
      const preview = await request(`${uploadPath(id)}/preview`, { query, signal, isSlow: true });
      signal.throwIfAborted();
      return preview;
    };
    const [terms, own] = [this.#draft.readingTerms(), this.#draft.query()];
    if (this.#plain?.terms !== terms) this.#plain = { preview: await ask(own), terms };
    const query = this.query();
    this.preview = Object.keys(query).length > Object.keys(own).length ? await ask(query) : this.#plain.preview;
    this.isLoading = false;
    return null;
  }
}
