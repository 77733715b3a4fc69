// The import screen: a file, where it goes, how it is read, its mapping, a dry run, and then the start.

import { say } from "../core/audience.js";
import { focus, h, redraw, reveal } from "../core/dom.js";
import { poll } from "../core/poll.js";
import { Targets } from "../core/targets.js";
import { form, submit } from "../parts/controls.js";
import { card, loading } from "../parts/layout.js";
import { failure, refusal, warnings } from "../parts/notice.js";
import { Draft } from "./draft.js";
import { Drops } from "./drops.js";
import { FieldTable } from "./fields.js";
import { destination, dropZone, options } from "./form.js";
import { Previewer } from "./previewer.js";
import { result } from "./result.js";
import { firstRows } from "./rows.js";
import { Saving } from "./saving.js";
import { SETTINGS, settings } from "./settings.js";
import { Transfer } from "./transfer.js";
import { Trial, findLostStart } from "./trial.js";

const TARGETS_MS = 3000;

export class Screen {
  /** @type {Trial | null} */
  #trial = null;
  #error = "";
  /** A dry run is to begin as soon as the preview has caught up. */
  #isDue = false;
  #hasStarted = false;
  #draft;
  #transfer;
  #previewer;
  #drops;
  #fields;
  #saving;
  #signal;
  #onStarted;
  /** @type {MayGive} */
  #mayGive;

  /** @param {Visit} visit @param {() => Promise<Target[]>} listTargets @param {(item: Import) => unknown} onStarted */
  constructor(visit, listTargets, onStarted) {
    const [{ me, signal }, targets] = [visit, new Targets(visit)];
    const draft = (this.#draft = new Draft(me));
    this.#signal = signal;
    this.#onStarted = onStarted;
    this.#mayGive = (option) => targets.mayGive(draft.target)(option);
    this.#transfer = new Transfer(draft, signal);
    this.#previewer = new Previewer(draft, signal);
    this.#drops = new Drops(signal, this.#take, (why) => (this.#error = why));
    this.#fields = new FieldTable(draft);
    this.#saving = new Saving(draft, signal);
    const loadTargets = async () => {
      draft.offer(await listTargets());
      return TARGETS_MS;
    };
    poll(signal, loadTargets, (problem) => (this.#error = problem.message));
    findLostStart(draft, signal, this.#started);
  }

  /** @param {Child} [beside] What stands beside the file, in place of the choice of a target. @returns {Child} */
  view(beside) {
    this.#catchUp();
    const [draft, trial, error] = [this.#draft, this.#trial, this.#error || this.#transfer.error];
    const source = [
      dropZone(draft, this.#transfer, this.#drops.isOver, this.#take),
      h("div.column", {}, beside ?? destination(draft)),
    ];
    const isBusy = this.#isWaiting || (trial?.isBusy ?? false);
    const hint = say(
      "It tries the whole file against your constraints and triggers, and then rolls back. No row changes until you start the import.",
      "You will see what the import would do before it starts.",
    );
    const steps = h(
      "fieldset",
      { disabled: trial?.isStarting },
      card("source", say("File and target", "Your file"), null, h("div.pair-up", {}, source), error && refusal(error)),
      draft.upload &&
        draft.hasDestination &&
        (draft.isSet ? say(card("reading", "Options", null, this.#options([])), null) : this.#preview()),
      h(
        "div.actions",
        {},
        submit(say("Dry run", "Check the file"), isBusy, { id: "try", class: !trial?.dryRun && "primary" }),
        !trial && h("span.hint", {}, hint),
      ),
    );
    return [
      form(this.#run, steps),
      h("div.column", { id: "outcome", tabindex: -1 }, trial && result(trial, this.#hooks(trial))),
    ];
  }

  get #isWaiting() {
    return this.#draft.targets === null || this.#transfer.file !== null || this.#previewer.isLoading;
  }

  /** Brings all that follows from the draft up to date with it. */
  #catchUp() {
    const [draft, trial] = [this.#draft, this.#trial];
    const expired = [this.#previewer.problem, trial?.problem].find((problem) => problem?.code === "unknown_upload");
    if (expired && draft.upload) [this.#error, draft.upload] = [expired.message, null];
    if (trial && !trial.isStarting && trial.terms !== draft.terms()) {
      // A start that was refused as the target had changed must not vanish unexplained.
      if (trial.problem?.code === "target_changed") this.#error = trial.problem.message;
      this.#stop();
    }
    this.#previewer.update();
    if (this.#isDue && !this.#isWaiting) queueMicrotask(this.#run);
    if (!this.#hasStarted) draft.keep();
  }

  /** @returns {Child} */
  #preview() {
    const { preview, mapping, problem, isLoading } = this.#previewer;
    const [draft, shown] = [this.#draft, !problem && preview];
    return [
      card(
        "reading",
        "How the file is read",
        isLoading && preview && h("span.hint", {}, "Reading…"),
        (preview || draft.options.size > 0) && settings(draft, preview, this.#mayGive),
        say(this.#options(SETTINGS), null),
        problem && refusal(problem.message),
        shown && shown.error && failure(say("As it stands, the import would fail", ""), shown.error, null),
        shown ? [warnings(shown), h("div", { "aria-busy": isLoading }, firstRows(shown))] : !problem && loading(),
      ),
      shown &&
        mapping &&
        shown.fields.length > 0 &&
        card(
          "mapping",
          say("Fields and columns", "Match the fields"),
          null,
          this.#fields.view(shown, mapping),
          draft.me.admin && this.#saving.view(this.#previewer.query(), isLoading),
        ),
    ];
  }

  /** @param {string[]} elsewhere */
  #options(elsewhere) {
    return options(this.#draft, this.#mayGive, elsewhere);
  }

  /** @param {Trial} trial @returns {import("./result.js").Hooks} */
  #hooks(trial) {
    return {
      me: this.#draft.me,
      mayGive: this.#mayGive,
      stop: () => {
        this.#stop();
        redraw();
        focus("try");
      },
      start: async () => {
        const item = await trial.start();
        if (item) this.#started(item);
      },
      rerun: (chosen) => {
        this.#draft.apply(chosen);
        this.#stop();
        this.#isDue = true;
        redraw();
      },
      remap: this.#draft.isSet
        ? undefined
        : () => document.querySelector("select[id^=field-]")?.scrollIntoView({ block: "center" }),
    };
  }

  /** @param {File} file */
  #take = (file) => {
    if (this.#trial?.isStarting) return;
    this.#error = "";
    this.#transfer.send(file);
  };

  #run = () => {
    if (this.#isWaiting || this.#trial?.isBusy) return;
    this.#stop();
    [this.#isDue, this.#error] = [false, this.#draft.upload ? "" : "Choose a file first."];
    if (this.#error) return redraw();
    this.#trial = new Trial(this.#draft, this.#signal);
    this.#trial.begin(this.#previewer.query());
    redraw();
    focus("outcome");
    reveal("outcome");
  };

  #stop() {
    this.#trial?.end();
    this.#trial = null;
  }

  /** @param {Import} item */
  #started = (item) => {
    if (this.#hasStarted || this.#signal.aborted) return;
    this.#hasStarted = true;
    Draft.forget();
    this.#onStarted(item);
  };
}
