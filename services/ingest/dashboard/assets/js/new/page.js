// A new import: a file, a target, a dry run, and then the start.

import { request } from "../core/api.js";
import { focus, h, redraw } from "../core/dom.js";
import { poll } from "../core/poll.js";
import { Targets } from "../core/targets.js";
import { form, submit } from "../parts/controls.js";
import { refusal } from "../parts/notice.js";
import { Draft } from "./draft.js";
import { destination, dropZone, options } from "./form.js";
import { noTrial, result } from "./result.js";
import { Trial } from "./trial.js";

const TARGETS_MS = 3000;

/** @param {Visit} visit @returns {Page} */
export function newPage(visit) {
  const { me, signal } = visit;
  const [draft, targets] = [new Draft(me), new Targets(visit)];
  /** @type {MayGive} */
  const mayGive = (option) => targets.mayGive(draft.target)(option);
  /** @type {Trial | null} */
  let trial = null;
  let [error, isOver] = ["", false];

  function stop() {
    trial?.end();
    trial = null;
  }

  function run() {
    if (trial?.isBusy) return;
    stop();
    error = draft.file ? "" : "Choose a file first.";
    if (!draft.file) return redraw();
    trial = new Trial(draft.file, draft, signal);
    trial.begin();
    focus("outcome");
    document.getElementById("outcome")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {File} file */
  function take(file) {
    if (!trial?.isStarting) [draft.file, error] = [file, ""];
    redraw();
  }

  /** The whole window takes a drop, or a near miss would open the file in place of the page. @param {DragEvent} event */
  function drag(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    isOver = event.type === "dragover";
    if (event.type === "drop") drop(event.dataTransfer);
    redraw();
  }

  /** @param {DataTransfer} dropped */
  function drop({ files, items }) {
    if (files.length !== 1) error = "Drop one file at a time. Several go together as a zip.";
    else if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory))
      error = "That is a folder. Drop one of its files, or a zip of it.";
    else take(files[0]);
  }

  const hooks = {
    me,
    mayGive,
    stop() {
      stop();
      redraw();
      focus("try");
    },
    /** @param {Texts} chosen */
    rerun(chosen) {
      draft.apply(chosen);
      run();
    },
  };
  const loadTargets = async () => {
    draft.offer((await request("targets", { signal })).items);
    return TARGETS_MS;
  };
  poll(signal, loadTargets, (problem) => (error = problem.message));
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) addEventListener(type, drag, { signal });

  return () => {
    if (trial && !trial.isStarting && (trial.file !== draft.file || trial.terms !== draft.terms())) {
      // A start that was refused as the target had changed must not vanish unexplained.
      if (trial.problem?.code === "target_changed") error = trial.problem.message;
      stop();
    }
    const fields = h(
      "fieldset",
      { disabled: trial?.isStarting },
      dropZone(draft.file, isOver, take),
      destination(draft),
      options(draft, mayGive),
      error && refusal(error),
      submit("Dry run", trial?.isBusy ?? false, { id: "try", class: !trial?.dryRun && "primary" }),
    );
    const outcome = h("div.column", { id: "outcome", tabindex: -1 }, trial ? result(trial, hooks) : noTrial());
    return {
      title: "New import",
      body: [h("h1", {}, "New import"), h("div.new", {}, h("div.card", {}, form(run, fields)), outcome)],
    };
  };
}
