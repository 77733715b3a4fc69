// The live processes, by role.

import { h } from "../core/dom.js";
import { count, span, words } from "../core/format.js";
import { icon } from "../parts/icons.js";
import { card } from "../parts/layout.js";
import { notice } from "../parts/notice.js";

const ROLES = [
  { role: "ingest", job: "Accepts files and cuts them", without: "No file is being cut into chunks." },
  { role: "consumer", job: "Checks and writes chunks", without: "No record can be checked or written." },
  { role: "coordinator", job: "Moves imports through their phases", without: "No import can commit or end." },
];

/** @param {System} system @param {string} role */
const having = (system, role) => system.processes.filter((process) => process.roles.includes(role));

/** @param {System} system */
export function gaps(system) {
  const cutOff = system.processes.filter((process) => !process.broker_up).length;
  const advice = `${cutOff} of ${system.processes.length} cannot reach it. Imports wait, and go on once it is back.`;
  return [
    ROLES.filter(({ role }) => having(system, role).length === 0).map(({ role, without }) => {
      const remedy = h("p", {}, `${without} Start one: `, h("code", {}, `longshore serve --role ${role}`));
      return notice("danger", { key: role, role: "alert" }, `No ${role} is running`, remedy);
    }),
    cutOff > 0 && notice("danger", { role: "alert" }, "Processes have lost RabbitMQ", h("p", {}, advice)),
  ];
}

/** @param {System} system */
export function processes(system) {
  const roles = ROLES.map(({ role, job }) => {
    const live = having(system, role);
    const items = live.map((process) => {
      const facts = [
        role === "consumer" && count(process.consumer_slots, "slot"),
        `up ${span(Date.parse(system.now) - Date.parse(process.started_at))}`,
        `v${process.version}`,
      ];
      return h(
        "li",
        { key: process.id, title: process.id },
        h("code", {}, process.host),
        h("div.sub", {}, facts.filter(Boolean).join(" · "), !process.broker_up && h("span.error", {}, " · no broker")),
      );
    });
    const badge = live.length
      ? h("span.status.completed", {}, icon("check"), `${live.length} live`)
      : h("span.status.failed", {}, icon("cross"), "Missing");
    return h(
      "div",
      {},
      h("div.heading", {}, h("h3", {}, words(role)), badge),
      h("p.hint", {}, job),
      h("ul", {}, items),
    );
  });
  return card("processes", "Processes", null, h("div.roles", {}, roles));
}
