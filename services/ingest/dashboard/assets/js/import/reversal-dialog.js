// Shows the dry run of an undo or a removal in a dialog, and only then asks.

import { h, redraw } from "../core/dom.js";
import { count } from "../core/format.js";
import { deletedRows, hasEnded, wroteRows } from "../core/imports.js";
import { button } from "../parts/controls.js";
import { loading } from "../parts/layout.js";
import { failure, refusal, warnings } from "../parts/notice.js";
import { counts, rowCounts } from "./counts.js";
import { phases, waiting } from "./progress.js";
import { Reversal } from "./reversal.js";

const WORDING = {
  undo: {
    title: "Undo this import?",
    text: "An undo takes back what the import wrote, and leaves alone any row that has been edited or referred to since.",
    action: "Undo import",
    refused: "It cannot be undone",
  },
  remove: {
    title: "Delete the rows that this import inserted?",
    text: "Their children go with them. Rows that it only updated stay as they are now.",
    action: "Delete rows",
    refused: "Its rows cannot be removed",
  },
};

const dialog = () => /** @type {HTMLDialogElement | null} */ (document.getElementById("reversal"));

export class ReversalDialog {
  /** @type {Reversal | null} */
  #reversal = null;
  #visit;

  /** @param {Visit} visit */
  constructor(visit) {
    this.#visit = visit;
  }

  /** @param {Reversal["route"]} route @param {string} id Of the import to take back. */
  open(route, id) {
    if (this.#reversal) return;
    this.#reversal = new Reversal(route, id, this.#visit.signal);
    this.#reversal.begin();
    redraw();
    dialog()?.showModal();
  }

  view() {
    const reversal = this.#reversal;
    if (!reversal) return null;
    const { dryRun, problem, isStarting } = reversal;
    const { title, text, action, refused } = WORDING[reversal.route];
    const item = dryRun?.follower.item;
    const shown = item?.status === "completed" && dryRun?.changes.isKnown && dryRun.rejects.isKnown(item) && item;
    const onclose = () => {
      reversal.end();
      this.#reversal = null;
      redraw();
    };
    /** The request is on its way, and closing would only hide its answer. @param {Event} event */
    const oncancel = (event) => {
      if (reversal.isStarting) event.preventDefault();
    };
    /** A double click that opened the dialog may end on either button. @param {() => unknown} act */
    const single = (act) => (/** @type {MouseEvent} */ click) => click.detail > 1 || act();
    const back = single(() => dialog()?.close());
    const start = single(() => reversal.start());
    const again = problem?.isPassing ? " It may have begun. Asking again cannot do it twice." : "";
    return h(
      "dialog.reversal",
      { id: "reversal", "aria-labelledby": "question", "aria-describedby": "consequence", onclose, oncancel },
      h("div", {}, h("h2", { id: "question" }, title), h("p.quiet", { id: "consequence" }, text)),
      h(
        "div.findings",
        { tabindex: 0, role: "group", "aria-label": "Its dry run" },
        dryRun ? this.#findings(dryRun) : problem && failure(refused, problem, null),
      ),
      dryRun && problem && refusal(problem.message + again),
      h(
        "div.actions",
        {},
        h("p", { role: "status" }, shown ? verdict(shown) : isPending(reversal) && "Trying it in a dry run…"),
        button("Go back", back, { id: "back", autofocus: true, busy: isStarting }),
        // It holds its place while it waits, so that it never appears under a pointer that was on its way back.
        (shown ? isWorthStarting(shown) : isPending(reversal)) &&
          button(action, start, { class: "destroy", busy: isStarting || !shown }),
      ),
    );
  }

  /** @param {import("./dry-run.js").DryRun} dryRun @returns {Child} */
  #findings({ follower, related, rejects, changes }) {
    const { item, problem } = follower;
    if (!item) return problem ? refusal(problem.message) : loading();
    if (!hasEnded(item)) return [waiting(item, this.#visit.me, related), phases(item)];
    if (item.status !== "completed") {
      const error = item.error ?? { code: item.status, message: "It was cancelled." };
      return [failure("The dry run stopped", error, null), rejects.view(item)];
    }
    return [counts(item), warnings(item), rejects.view(item), changes.view(item), changes.isRefused && rowCounts(item)];
  }
}

/** @param {Reversal} reversal */
function isPending({ dryRun, problem }) {
  return dryRun ? dryRun.isRunning || dryRun.follower.item?.status === "completed" : !problem;
}

/** One that writes nothing may still release a `once`, unless it has rejects. @param {Import} item */
const isWorthStarting = (item) => wroteRows(item) || item.counts.rejected === 0;

/** @param {Import} item */
function verdict(item) {
  const { updated, rejected } = item.counts;
  if (!isWorthStarting(item)) return "It would take nothing back.";
  const rest = rejected > 0 ? ` and leave ${count(rejected, "record")} alone` : "";
  const effect = item.undo_of
    ? `take back ${count(updated, "record")}${rest}`
    : `delete ${count(deletedRows(item), "row")}`;
  return `It would ${effect}. Nothing has been written yet.`;
}
