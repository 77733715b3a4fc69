import { errorText } from "./plain.js";

/** A refusal, or with status 0 the lack of any answer. */
export class Problem extends Error {
  /** Of a target that was refused. @type {Mistake[]} */
  mistakes = [];

  /** @param {number} status @param {string} code @param {string} message @param {Offer[]} options */
  constructor(status, code, message, options = []) {
    super(errorText({ code, message }));
    this.status = status;
    this.code = code;
    this.options = options;
  }

  /** The same request may work later. */
  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }

  /** @param {number} status @param {string} body A proxy's may be anything. */
  static read(status, body) {
    try {
      const { code, detail, options, mistakes = [] } = JSON.parse(body);
      if (typeof detail === "string") return Object.assign(new Problem(status, code, detail, options), { mistakes });
    } catch {
      // Not JSON.
    }
    return new Problem(status, "proxy", `The server, or a proxy before it, answered with status ${status}.`);
  }

  /** @param {unknown} error */
  static from(error) {
    return error instanceof Problem ? error : new Problem(0, "unexpected", `The page met an error: ${error}.`);
  }
}

export const unreachable = () => new Problem(0, "unreachable", "Longshore cannot be reached.");
export const silent = () => new Problem(0, "silent", "Longshore is not answering.");
