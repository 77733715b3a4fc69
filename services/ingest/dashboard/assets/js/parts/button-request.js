import { newKey } from "../core/api.js";
import { h, redraw, reveal } from "../core/dom.js";
import { Problem } from "../core/problem.js";
import { button } from "./controls.js";
import { notice } from "./notice.js";

/** What a button asks of the server: one at a time, and a failure stays on show until it is out of date. */
export class ButtonRequest {
  busy = false;
  #error = "";
  #id = `refused-${newKey()}`;
  #subject = "";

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
    reveal(this.#id);
  }

  /** @param {string} subject The state of what was asked about. A failure lapses when that changes. */
  view(subject = "") {
    if (subject !== this.#subject) [this.#subject, this.#error] = [subject, ""];
    const dismiss = () => {
      this.#error = "";
      redraw();
    };
    const text = h("p", { role: "alert" }, this.#error);
    return (
      this.#error && notice("danger", { id: this.#id }, "", h("div.heading", {}, text, button("Dismiss", dismiss)))
    );
  }
}
