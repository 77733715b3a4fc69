// How fast an import goes in its present phase.
//
// Progress comes a few chunks at a time, perhaps minutes apart. So this is the mean over the whole phase, by the server's
// clock, or since the import last stood still.

import { now } from "../core/api.js";
import { sum } from "../core/format.js";
import { doneInPhase, standsStill } from "../core/imports.js";

export class Pace {
  #phase = "";
  /** Each is a time within the phase, and the records done by then. */
  #from = { ms: 0, done: 0 };
  #last = this.#from;
  #movedAt = 0;

  /** @param {Import} item */
  note(item) {
    const point = { ms: item.timings_ms[item.status] ?? 0, done: doneInPhase(item) };
    if (item.status !== this.#phase) {
      const waits = Object.entries(item.timings_ms).filter(([name]) => /^wait (?!max_rate)/.test(name));
      const hasWaited = sum(waits.map(([, ms]) => ms ?? 0)) > point.ms / 4;
      this.#from = this.#last = hasWaited ? point : { ms: 0, done: 0 };
      this.#phase = item.status;
    }
    if (standsStill(item)) this.#from = this.#last = point;
    else if (point.done > this.#last.done) [this.#last, this.#movedAt] = [point, now()];
  }

  /** Records a second, or null if it is too early to say. A stall that outlasts all the rest lowers it. */
  rate() {
    const [moved, ms] = [this.#last.done - this.#from.done, this.#last.ms - this.#from.ms];
    return moved > 0 && ms > 0 ? (1000 * moved) / Math.max(ms, now() - this.#movedAt) : null;
  }
}
