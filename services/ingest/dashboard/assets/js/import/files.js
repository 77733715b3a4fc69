// The files of a set: where each goes, how far it is, and what became of its records.
import { say } from "../core/audience.js";
import { h, redraw } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { filesOf, hasEnded } from "../core/imports.js";
import { button } from "../parts/controls.js";
import { card, meter, table } from "../parts/layout.js";
import { cell, nameOfOutcome } from "./counts.js";

/** Until they are unfolded. */
const MOST_FILES = 20;

/** @type {Outcome[]} */
const OUTCOMES = ["inserted", "updated", "unchanged", "rejected"];

export class Files {
  #isWhole = false;

  /** @param {Import} item */
  view(item) {
    const all = filesOf(item);
    if (all.length === 0) return null;
    const isLong = all.length > MOST_FILES;
    // Where not all are on show, those with rejects must be.
    const ranked = isLong ? all.toSorted((a, b) => Math.sign(b.counts.rejected) - Math.sign(a.counts.rejected)) : all;
    const rows = (this.#isWhole ? all : ranked.slice(0, MOST_FILES)).map((file) => [
      [file.name, say(h("div.sub", {}, `into ${file.target}`), null), !hasEnded(item) && progress(file, item)],
      cell(file.progress.total ?? file.progress.staged),
      ...OUTCOMES.map((outcome) =>
        h("span", { class: file.counts[outcome] > 0 && outcome }, cell(file.counts[outcome])),
      ),
    ]);
    const toggle = () => {
      this.#isWhole = !this.#isWhole;
      redraw();
    };
    const heads = OUTCOMES.map((outcome) => nameOfOutcome(outcome, item));
    return card(
      "files",
      count(all.length, "file"),
      isLong && button(this.#isWhole ? "Show fewer" : "Show all", toggle, { "aria-expanded": String(this.#isWhole) }),
      h(
        "div.scrolls",
        { tabindex: 0, role: "group", "aria-label": "Files" },
        table(["File", "Records", ...heads], rows),
      ),
    );
  }
}

/** @param {SetFile} file @param {Import} item */
function progress({ name, progress: { total, staged, committed } }, { status }) {
  const [done, verb] = status === "queued" || status === "staging" ? [staged, "staged"] : [committed, "committed"];
  return [meter(`Progress of ${name}`, done, total), h("div.sub", {}, `${number(done)} ${verb}`)];
}
