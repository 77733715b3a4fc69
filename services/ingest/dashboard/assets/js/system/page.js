// The system: what runs, what waits, and how fast it goes.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number, span, sum } from "../core/format.js";
import { PHASES } from "../core/imports.js";
import { poll } from "../core/poll.js";
import { card, figure, loading } from "../parts/layout.js";
import { refusal } from "../parts/notice.js";
import { chart } from "./chart.js";
import { gaps, processes } from "./processes.js";
import { failingWebhooks, webhooks } from "./webhooks.js";

const REFRESH_MS = 2000;

/** @param {Visit} visit @returns {Page} */
export function systemPage({ signal }) {
  /** @type {System | null} */
  let system = null;
  let error = "";
  const step = async () => {
    system = await request("system", { signal });
    return REFRESH_MS;
  };
  poll(signal, step, (problem) => (error = problem.message));
  return () => {
    const parts = system
      ? [
          gaps(system),
          failingWebhooks(system.webhooks),
          backlog(system),
          chart(system.throughput),
          processes(system),
          webhooks(system.webhooks),
        ]
      : loading();
    return { title: "System", body: [h("h1", {}, "System"), error ? refusal(error) : parts] };
  };
}

/** @param {System} system */
function backlog({ backlog: work, outbox, processes: fleet }) {
  const slots = sum(fleet.map((process) => process.consumer_slots));
  const open = PHASES.filter((phase) => work.imports[phase] > 0).map((phase) =>
    h("a", { href: `#/?status=${phase}` }, `${number(work.imports[phase])} ${phase}`),
  );
  const isShort = work.slots_wanted > slots;
  const capacity = `consumers have ${number(slots)}${isShort ? ": add more" : ""}`;
  const held = Object.entries(work.held).filter(([, imports]) => imports > 0);
  const reasons = held.map(([reason, imports]) => `${number(imports)} ${reason}`).join(", ");
  const parked = work.parked_requests > 0;
  return card(
    "backlog",
    "Backlog",
    null,
    h(
      "dl.figures",
      {},
      figure("Open imports", number(sum(Object.values(work.imports))), open.length > 0 && h("div.chips", {}, open)),
      figure("Chunks left", number(work.chunks), work.records > 0 && `${count(work.records, "record")} known`),
      figure("Slots wanted", number(work.slots_wanted), capacity, isShort ? "short" : ""),
      figure("Longest wait", span(1000 * work.oldest_waiting_seconds), "since an import moved"),
      figure(
        "Outbox",
        number(outbox.letters),
        outbox.letters ? `${span(1000 * outbox.lag_seconds)} behind` : "all sent",
      ),
      held.length > 0 && figure("Held back", number(sum(Object.values(work.held))), reasons),
      parked && figure("Parked requests", number(work.parked_requests), "from AMQP, waiting their turn"),
    ),
  );
}
