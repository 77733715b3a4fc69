// What a trial has found, and the way on from there.

import { audience, say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { deletedRows, hasEnded } from "../core/imports.js";
import { counts, losses, rowCounts } from "../import/counts.js";
import { pace, phases, waiting } from "../import/progress.js";
import { reading } from "../import/reading.js";
import { deletesAhead } from "../import/retry.js";
import { confirm } from "../parts/confirm.js";
import { button } from "../parts/controls.js";
import { card, loading } from "../parts/layout.js";
import { failure, notice, refusal, warnings } from "../parts/notice.js";
import { status } from "../parts/status.js";

/** @typedef {import("./trial.js").Trial} Trial */
/**
 * @typedef {object} Hooks
 * @property {Me} me
 * @property {MayGive} mayGive
 * @property {() => void} stop
 * @property {() => void} start
 * @property {(options: Texts) => void} rerun
 * @property {() => void} [remap]
 */

/** @param {Trial} trial @param {Hooks} hooks @returns {Child} */
export function result(trial, hooks) {
  const { dryRun, problem } = trial;
  const { item, problem: unfollowed } = dryRun?.follower ?? {};
  const again = {
    label: "Run again with these options",
    busy: trial.isStarting,
    mayGive: hooks.mayGive,
    apply: hooks.rerun,
    remap: hooks.remap,
  };
  const offer = (/** @type {Notice} */ cause) => trial.remedy.view(cause, again);
  const stop = trial.isBusy && !trial.isStarting && h("div.actions", {}, button("Stop", hooks.stop));
  if (!dryRun) {
    const state = problem ? failure(say("The dry run did not begin", ""), problem, offer(problem)) : loading();
    return card("trial", title(), null, state, stop);
  }
  if (trial.isPurged) return card("trial", title(), null, purged(hooks));
  if (!item) return card("trial", title(), null, unfollowed ? refusal(unfollowed.message) : loading(), stop);
  return [
    card(
      "trial",
      title(),
      say(h("span", { role: "status" }, status(item)), null),
      waiting(item, hooks.me, dryRun.related),
      !hasEnded(item) && [phases(item), pace(item, dryRun.follower.pace.rate())],
      item.error &&
        failure(say("The dry run stopped", "The file cannot be imported as it is"), item.error, offer(item.error)),
      item.status === "completed" && [
        counts(item),
        warnings(item),
        reading(item),
        dryRun.changes.warning(item),
        dryRun.changes.isKnown ? start(trial, item, hooks) : loading(),
      ],
      stop,
    ),
    dryRun.files.view(item),
    hasEnded(item) && [
      dryRun.rejects.view(item, again),
      item.status === "completed" && [dryRun.changes.view(item), rowCounts(item)],
    ],
  ];
}

const title = () => say("Dry run", "Review");

/** @param {Hooks} hooks */
const purged = ({ rerun }) => [
  refusal(say("This dry run is past its retention.", "The check is too old.")),
  h(
    "div.actions",
    {},
    button("Run it again", () => rerun({}), { class: "primary" }),
  ),
];

/** @param {Trial} trial @param {Import} item @param {Hooks} hooks */
function start(trial, item, hooks) {
  if (!audience.mayStart) return h("p", {}, "This page only checks your file. Nothing has been imported.");
  const [deleted, isMirror] = [deletedRows(item), item.options.mode === "mirror"];
  const action = deleted ? `Start and delete ${count(deleted, "row")}` : "Start import";
  const act = async () => {
    const text = deletesAhead(item);
    if (
      !text ||
      (await confirm(trial.signal, {
        title: deleted ? "Delete rows?" : say("Start this mirror?", "Start the import?"),
        text,
        action,
      }))
    )
      hooks.start();
  };
  const { problem } = trial;
  const again = problem?.isPassing ? " The import may have begun. Starting again cannot import it twice." : "";
  return [
    deleted > 0 &&
      notice(
        "danger",
        { class: "deletes" },
        `This ${isMirror ? say("mirror", "import") : "import"} will delete`,
        losses(item),
      ),
    problem && refusal(problem.message + again),
    h(
      "div.actions",
      {},
      button(action, act, { id: "start", class: deleted ? "destroy" : "primary", busy: trial.isStarting }),
      !trial.isStarting &&
        !problem &&
        h("span.hint", {}, say("Nothing has been written yet.", "Nothing has been imported yet.")),
    ),
  ];
}
