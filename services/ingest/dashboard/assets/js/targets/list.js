// The stored targets, and the drafting of a new one.

import { request, requestText } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { moment } from "../core/format.js";
import { poll } from "../core/poll.js";
import { ButtonRequest } from "../parts/button-request.js";
import { field, form, input, submit } from "../parts/controls.js";
import { card, loading } from "../parts/layout.js";
import { refusal } from "../parts/notice.js";
import { Edit, NEW } from "./edit.js";

const REFRESH_MS = 5000;
/** The start of a text file is enough to draft from. One that is packed can only be read whole. */
const SAMPLE_BYTES = 4 << 20;
const PACKED = /\.(xlsx|xlsm|zip|gz|zst|parquet)$/i;

/** @param {Visit} visit @returns {Page} */
export function targetsPage({ signal }) {
  /** @type {Target[] | null} */
  let targets = null;
  /** @type {File | undefined} */
  let file;
  let [error, table] = ["", ""];
  const drafting = new ButtonRequest();
  const step = async () => {
    targets = (await request("targets", { signal })).items;
    return REFRESH_MS;
  };
  poll(signal, step, (problem) => (error = problem.message));

  const draft = () =>
    drafting.run(async () => {
      const query = { table: table.trim(), ...(file && { filename: file.name }) };
      const body = file?.slice(0, PACKED.test(file.name) ? file.size : SAMPLE_BYTES);
      Edit.prepare(await requestText("drafts", { method: "POST", query, body, signal, isSlow: true }));
      location.hash = `#/targets/${NEW}`;
    });
  /** @param {{target: HTMLInputElement}} event */
  const onchange = ({ target }) => {
    file = target.files?.[0];
    redraw();
  };
  const fields = () => [
    field(
      "Table",
      input("table", table, (name) => (table = name), { required: true }),
      "Such as public.people.",
    ),
    field(
      "A sample file",
      h("input", { id: "sample", type: "file", onchange }),
      "If you have one, its fields are matched with the columns.",
    ),
  ];
  return () => ({
    title: "Targets",
    body: [
      h("h1", {}, "Targets"),
      error ? refusal(error) : targets ? list(targets) : loading(),
      card(
        "draft",
        "Draft a target",
        null,
        form(draft, h("div.fields", {}, fields()), drafting.view(), submit("Draft", drafting.busy)),
      ),
    ],
  });
}

/** @param {Target[]} targets */
function list(targets) {
  if (targets.length === 0)
    return h(
      "p.quiet",
      {},
      "There are none yet. A target says how files fill a table, and lets clients import into it.",
    );
  const rows = targets.map(({ name, table, version, updated_at: time }) =>
    h(
      "li.row",
      { key: name },
      h("div.what", {}, h("a", { href: `#/targets/${name}` }, name)),
      h("div.state.sub", {}, `version ${version}`),
      h("div.result", {}, table ? h("code", {}, table) : "A set"),
      h("div.when.sub", {}, moment(time)),
    ),
  );
  return h("ul.card.rows.targets", {}, rows);
}
