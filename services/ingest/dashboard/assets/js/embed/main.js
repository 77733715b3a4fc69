// The embedded page: the import screen for one ticket, and then its import.

import { download, request, targetPath } from "../core/api.js";
import { audience } from "../core/audience.js";
import { focus, h, mount, redraw } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { outage, poll, within } from "../core/poll.js";
import { session } from "../core/session.js";
import { stored } from "../core/stored.js";
import { Screen } from "../new/screen.js";
import { ButtonRequest } from "../parts/button-request.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { loading } from "../parts/layout.js";
import { notice, refusal } from "../parts/notice.js";
import { meetHost, tellHost } from "./host.js";
import { Outcome } from "./outcome.js";

/** With no params of its own to ask for, and nothing that it is offered and may not give. @type {Me} */
const CUSTOMER = { client: "", admin: false, params: {}, restricted_options: [] };

const life = new AbortController();
let step = within(life.signal);
/** @type {() => Child} */
let view = loading;

/** @param {(signal: AbortSignal) => () => Child} begin */
function show(begin) {
  step.abort();
  step = within(life.signal);
  view = begin(step.signal);
  redraw();
}

/** The formats in which the target has a template. @type {string[]} */
let templates = [];

/** @param {Ticket} ticket @returns {Promise<Target[]>} */
async function listTargets(ticket) {
  const target = await request(targetPath(ticket.target), { signal: life.signal });
  audience.fields = target.fields;
  ({ templates } = target);
  return [{ ...target, params: [] }];
}

/** @param {Ticket} ticket */
function chooseFile(ticket) {
  const saving = new ButtonRequest();
  /** @param {string} format */
  const template = (format) => {
    const label = format === "csv" ? "CSV template" : "Excel template";
    const save = () => download(`${targetPath(ticket.target)}/template`, { query: { format } }, `template.${format}`);
    return button([icon("download"), label], () => saving.run(save), { busy: saving.busy });
  };
  const help = () => [
    templates.length > 0 && [
      h("p", {}, "Any file with a header will do, or you can fill in a template."),
      h("div.actions", {}, templates.map(template)),
    ],
    ticket.max_bytes !== null && h("p.hint", {}, `It may be up to ${bytes(ticket.max_bytes)}.`),
    saving.view(),
  ];
  show((signal) => {
    const screen = new Screen(
      { me: CUSTOMER, query: new URLSearchParams(), signal },
      () => listTargets(ticket),
      ({ id }) => follow(ticket, id),
    );
    return () => screen.view(help());
  });
}

/** @param {Ticket} ticket @param {string} id */
function follow(ticket, id) {
  show((signal) => {
    const outcome = new Outcome(id, signal, {
      show: (other) => follow(ticket, other),
      restart: () => chooseFile(ticket),
    });
    return () => outcome.view();
  });
  focus("main");
}

async function open() {
  /** @type {Ticket} */
  const ticket = await request("ticket", { signal: life.signal });
  audience.mayStart = !ticket.dry_run;
  await listTargets(ticket);
  if (ticket.import) follow(ticket, ticket.import);
  else chooseFile(ticket);
  return null;
}

audience.isCustomer = true;
stored.keepInMemory();
session.begin(new URLSearchParams(location.hash.slice(1)).get("ticket")?.replaceAll(/\W/g, "") || "none");
session.addEventListener("change", () => {
  life.abort();
  view = () =>
    refusal("This page has expired. An import that has started goes on. To start another, open the page again.");
  tellHost("expired");
  redraw();
});
addEventListener("hashchange", () => location.reload());
mount(() => [
  h(
    "main.page",
    { id: "main", tabindex: -1, "aria-label": "Import a file" },
    outage() && notice("warning", { role: "status" }, "", "The connection was lost. Trying again."),
    view(),
  ),
]);
meetHost();
poll(life.signal, open, (problem) => (view = () => refusal(problem.message)));
