import { redraw } from "../core/dom.js";
import { Problem } from "../core/problem.js";
import { refusal } from "./notice.js";

/** What a button asks of the server: one at a time, and a failure stays on show until the next. */
export class ButtonRequest {
  busy = false;
  #error = "";

  /** @param {() => Promise<unknown>} work */
  async run(work) {
    if (this.busy) return;
    [this.busy, this.#error] = [true, ""];
    redraw();
    try {
      await work();
    } catch (error) {
      this.#error = Problem.from(error).message;
    }
    this.busy = false;
    redraw();
  }

  view() {
    return this.#error && refusal(this.#error);
  }
}
