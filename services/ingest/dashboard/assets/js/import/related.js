// The imports that one waits for, and those that followed it.

import { importPath, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { hasEnded, isDryRun, linkTo, stands } from "../core/imports.js";
import { poll } from "../core/poll.js";
import { status } from "../parts/status.js";

const LOOK_MS = 100;
const CHANGING_MS = 1500;
const SETTLED_MS = 10_000;

export class Related {
  /** Null until it is known for the import as it is now. @type {Relatives | null} */
  known = null;
  #path;
  #signal;

  /** @param {import("./follower.js").Follower} follower @param {AbortSignal} signal @param {(item: Import) => boolean} isWanted */
  constructor(follower, signal, isWanted = () => true) {
    this.#path = `${importPath(follower.id)}/related`;
    this.#signal = signal;
    let [askedFor, due] = ["", 0];
    const step = async () => {
      const { item, problem } = follower;
      if (problem || (item && !isWanted(item))) return null;
      const state = item && (hasEnded(item) ? "ended" : item.waiting?.reason === "earlier_import" && "behind");
      if (state && (state !== askedFor || performance.now() > due)) {
        if (state !== askedFor) this.known = null;
        const { later, retry_refusal: refusal } = await this.refresh();
        const isSettled = state === "ended" && later.every(hasEnded) && refusal?.code !== "still_running";
        [askedFor, due] = [state, performance.now() + (isSettled ? SETTLED_MS : CHANGING_MS)];
      }
      return state === "ended" ? CHANGING_MS : LOOK_MS;
    };
    // The follower meets the same refusal, and shows it.
    poll(signal, step, () => {});
  }

  /** @returns {Promise<Relatives>} */
  async refresh() {
    return (this.known = await request(this.#path, { signal: this.#signal }));
  }
}

/** @param {Import} other @param {Import} item */
function sequel(other, item) {
  if (other.removal_of) return "Its rows were removed";
  if (other.undo_of) return "It was undone";
  if (other.repair_of && other.repair_of !== item.repair_of)
    return stands(other) ? "Its rejects were fixed" : "A repair was tried";
  return isDryRun(item) ? "This file was imported" : "This file was imported again";
}

/** @param {Import} item @param {Import[]} later */
export function sequels(item, later) {
  const lines = later.map((other) =>
    h(
      "li",
      { key: other.id },
      h("a", { href: linkTo(other.id) }, sequel(other, item)),
      h("span.quiet", {}, moment(other.created_at)),
      status(other),
    ),
  );
  return lines.length > 0 && h("ul.sequels", { "aria-label": "What followed" }, lines);
}
