// What targets say, as they are now, about what a page may offer.

import { request, targetPath } from "./api.js";
import { poll } from "./poll.js";

/** Each is asked for when it is first needed. Until the answer, nothing that depends on it is known. */
export class Targets {
  /** @type {Map<string, Definition | undefined>} */
  #definitions = new Map();
  #visit;

  /** @param {Visit} visit */
  constructor(visit) {
    this.#visit = visit;
  }

  /** Whether it has a column that says which import a row came from. @param {string} name */
  marksRows(name) {
    return Object.values(this.#get(name)?.columns ?? {}).some((column) => column.import_id);
  }

  /** @param {{name: string, version?: number} | undefined} target A new version is asked for again. @returns {MayGive} */
  mayGive(target) {
    return (option) => {
      if (!this.#visit.me.restricted_options.includes(option)) return true;
      const definition = target && this.#get(target.name, target.version);
      return definition && (definition.allow ?? []).includes(option);
    };
  }

  /** @param {string} name */
  #get(name, version = 0) {
    const [key, { signal }] = [`${name} ${version}`, this.#visit];
    const ask = async () => {
      this.#definitions.set(key, await request(targetPath(name), { signal }));
      return null;
    };
    if (!this.#definitions.has(key)) {
      this.#definitions.set(key, undefined);
      // A refusal means that the target is gone, or no longer this token's.
      poll(signal, ask, () => this.#definitions.set(key, {}));
    }
    return this.#definitions.get(key);
  }
}
