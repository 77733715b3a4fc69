// Where an import is, how fast it goes, and why it waits.

import { audience } from "../core/audience.js";
import { h } from "../core/dom.js";
import { count, duration, number, rough, span, words } from "../core/format.js";
import {
  PHASES,
  doneInPhase,
  elapsed,
  hasEnded,
  hasFile,
  isDryRun,
  linkTo,
  nameOf,
  standsStill,
} from "../core/imports.js";
import { outage } from "../core/poll.js";
import { DELIBERATE, waitOf } from "../core/waits.js";
import { icon } from "../parts/icons.js";
import { figure, meter } from "../parts/layout.js";
import { notice } from "../parts/notice.js";

/** @param {Import} item @param {Me} me @param {import("./related.js").Related} related */
export function waiting(item, me, related) {
  if (!item.waiting || audience.isCustomer) return null;
  const { reason, message } = item.waiting;
  const ahead = (related.known?.ahead ?? []).map((other) => [linkTo(other.id), `See ${nameOf(other)}`]);
  const system = me.admin && !["lock", ...DELIBERATE].includes(reason) ? [["#/system", "See the system"]] : [];
  const links = (reason === "earlier_import" ? ahead : system).map(([href, label]) => [" ", h("a", { href }, label)]);
  return notice("warning", { class: "waiting" }, waitOf(reason).label, h("p", {}, message, links));
}

/** The place in `PHASES` that it is at, or where it stopped. @param {Import} item */
function reached(item) {
  if (item.status === "completed") return PHASES.length;
  if (!hasEnded(item)) return PHASES.indexOf(item.status);
  if (item.error?.code === "finalize_failed" && !item.single_transaction) return PHASES.indexOf("finishing");
  return PHASES.indexOf(item.timings_ms.committing === undefined ? "staging" : "committing");
}

/** One bar, with no word of phases. @param {Import} item */
function plainProgress(item) {
  const [done, { total }] = [doneInPhase(item), item.progress];
  const verb = isDryRun(item) || item.status !== "committing" ? "Checking" : "Importing";
  const text =
    standsStill(item) || item.status === "queued"
      ? "Waiting for its turn…"
      : `${verb}: ${count(done, "record")} so far`;
  return h("div.column", {}, meter("Progress", done, total), h("p.sub", {}, text));
}

/** @param {Import} item */
export function phases(item) {
  if (audience.isCustomer) return plainProgress(item);
  const [at, { total, staged, committed }] = [reached(item), item.progress];
  const steps = PHASES.map((phase, place) => {
    const state = place < at ? "done" : place > at ? "ahead" : hasEnded(item) ? "stopped" : "current";
    const done = { staging: staged, committing: committed }[String(phase)];
    const [name, took] = [words(phase), item.timings_ms[phase]];
    const head = h(
      "div.phase-name",
      {},
      state === "done" && icon("check"),
      name,
      h("span.unseen", {}, ` (${state})`),
      state === "done" && took !== undefined && h("span.took", {}, duration(took)),
    );
    const props = { class: state, "aria-current": state === "current" && "step" };
    if (done === undefined) return h("li.brief", props, head, h("div.meter"));
    const writing = isDryRun(item) ? "Trying the writes, to roll them back" : "Writing to the database";
    const purpose = phase === "staging" ? "Reading and checking the file" : writing;
    const sofar = total === null ? count(done, "record") : `${number(done)} of ${number(total)}`;
    const text = {
      ahead: hasEnded(item) ? "Not reached" : purpose,
      done: count(total ?? done, "record"),
      current: `${sofar} so far`,
      stopped: done ? `Stopped at ${sofar}` : "Stopped here",
    };
    const bar = state === "ahead" || state === "done" ? h("div.meter") : meter(purpose, done, total);
    const hasRecords = hasFile(item) || (item.undo_of && phase === "committing");
    return h("li", props, head, bar, h("div.sub", {}, hasRecords && text[state]));
  });
  return h("ol.phases", { "aria-label": "Phases", class: standsStill(item) && "held" }, steps);
}

/** @param {Import} item @param {number | null} rate */
export function pace(item, rate) {
  if (hasEnded(item) || outage() || audience.isCustomer) return null;
  const { total } = item.progress;
  const left = rate && total !== null ? Math.max(1000, (1000 * (total - doneInPhase(item))) / rate) : null;
  const scope = item.status === "staging" ? " of staging" : "";
  return h(
    "dl.pace",
    {},
    figure("Elapsed", span(elapsed(item))),
    !standsStill(item) && [
      figure("Rate", rate === null ? "not known yet" : `${rough(rate)} records/s`),
      figure("Time left", left ? `about ${span(left)}${scope}` : "not known yet"),
    ],
  );
}
