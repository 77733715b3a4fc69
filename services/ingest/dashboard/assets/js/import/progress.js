// Where an import is, how fast it goes, and why it waits.

import { h } from "../core/dom.js";
import { count, duration, number, rough, span, words } from "../core/format.js";
import { PHASES, doneInPhase, elapsed, hasEnded } from "../core/imports.js";
import { outage } from "../core/poll.js";
import { icon } from "../parts/icons.js";
import { figure, meter } from "../parts/layout.js";
import { notice } from "../parts/notice.js";

/** @type {Texts} */
const WAITS = {
  no_consumer: "Waiting for a consumer",
  no_coordinator: "Waiting for a coordinator",
  broker_down: "Waiting for RabbitMQ",
  earlier_import: "Waiting for its turn",
  consumers_busy: "Waiting for a free consumer",
  lock: "Waiting for a lock",
  retry: "Waiting to try again",
};

/** @param {Import} item @param {Me} me */
export function waiting(item, me) {
  if (!item.waiting) return null;
  const { reason, message } = item.waiting;
  const [href, label] =
    reason === "earlier_import"
      ? [`#/?${new URLSearchParams({ target: item.target })}`, "See this target's imports"]
      : [me.admin && reason !== "lock" && "#/system", "See the system"];
  const link = href && [" ", h("a", { href }, label)];
  return notice("warning", { class: "waiting" }, WAITS[reason] ?? "Waiting", h("p", {}, message, link));
}

/** The place in `PHASES` that it is at, or where it stopped. @param {Import} item */
function reached(item) {
  if (item.status === "completed") return PHASES.length;
  if (!hasEnded(item)) return PHASES.indexOf(item.status);
  return PHASES.indexOf(item.timings_ms.committing === undefined ? "staging" : "committing");
}

/** @param {Import} item */
export function phases(item) {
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
    const purpose = phase === "staging" ? "Reading and checking the file" : "Writing to the database";
    const sofar = total === null ? count(done, "record") : `${number(done)} of ${number(total)}`;
    const text = {
      ahead: purpose,
      done: count(total ?? done, "record"),
      current: `${sofar} so far`,
      stopped: `Stopped at ${sofar}`,
    };
    const bar = state === "ahead" || state === "done" ? h("div.meter") : meter(purpose, done, total);
    return h("li", props, head, bar, h("div.sub", {}, !item.removal_of && text[state]));
  });
  return h("ol.phases", { "aria-label": "Phases", class: item.waiting && "held" }, steps);
}

/** @param {Import} item @param {number | null} rate */
export function pace(item, rate) {
  if (hasEnded(item) || outage()) return null;
  const { total } = item.progress;
  const left = rate && total !== null ? Math.max(1000, (1000 * (total - doneInPhase(item))) / rate) : null;
  const unknown = item.waiting ? "waiting" : "not known yet";
  return h(
    "dl.pace",
    {},
    figure("Elapsed", span(elapsed(item))),
    figure("Rate", rate ? `${rough(rate)} records/s` : unknown),
    figure("Time left", left ? `about ${span(left)}${item.status === "staging" ? " of staging" : ""}` : unknown),
  );
}
