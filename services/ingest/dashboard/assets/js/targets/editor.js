// One target: its text, with each mistake beside its line.

import { focus, h, redraw, reveal } from "../core/dom.js";
import { poll } from "../core/poll.js";
import { ButtonRequest } from "../parts/button-request.js";
import { button, form, submit, textArea } from "../parts/controls.js";
import { loading } from "../parts/layout.js";
import { notice, refusal, warnings } from "../parts/notice.js";
import { Edit, NEW } from "./edit.js";

/** @param {Visit} visit @param {string} name @returns {Page} */
export function targetPage({ signal }, name) {
  const [edit, request] = [new Edit(name), new ButtonRequest()];
  let error = "";
  if (!edit.state)
    poll(
      signal,
      () => edit.load(signal).then(() => null),
      (problem) => (error = problem.message),
    );

  async function apply() {
    await request.run(async () => {
      const applied = await edit.apply(signal);
      if (!applied || applied === name) return;
      edit.rename((name = applied));
      history.replaceState(null, "", `#/targets/${name}`);
    });
    reveal("verdict");
  }

  function verdict() {
    const { refused, mistakes, state } = edit;
    if (!refused) {
      const isApplied = edit.warnings && state?.text === state?.applied;
      return (
        isApplied && [
          h("p.applied", { role: "status" }, `Applied as version ${state?.version}.`),
          warnings({ warnings: edit.warnings ?? [] }),
        ]
      );
    }
    if (mistakes.length === 0) return refusal(refused.problem.message);
    const items = mistakes.map(({ line, message }) =>
      h("li", {}, line !== null && button(`Line ${line}`, () => goTo(line), { class: "chip" }), h("p", {}, message)),
    );
    return notice("danger", { role: "alert" }, "It was not applied", h("ul.mistakes", {}, items));
  }

  return () => {
    const [title, { state }, { busy }] = [name === NEW ? "New target" : name, edit, request];
    if (!state) return { title, body: [h("h1", {}, title), error ? refusal(error) : loading()] };
    const isEdited = state.text !== state.applied;
    const actions = h(
      "div.actions",
      {},
      submit("Apply", busy),
      isEdited && name !== NEW && button("Discard my edits", () => request.run(() => edit.load(signal)), { busy }),
      h("span.hint", {}, isEdited ? "Not applied yet." : `Version ${state.version}.`),
    );
    const editor = source(state.text, edit.mistakes, (text) => edit.write(text));
    const body = form(apply, actions, request.view(), h("div.column", { id: "verdict" }, verdict()), editor);
    return { title, body: [h("h1", {}, title), h("div.card", {}, body)] };
  };
}

/** @param {string} text @param {Mistake[]} mistakes @param {(text: string) => void} write */
function source(text, mistakes, write) {
  const lines = text.split("\n");
  const located = [...Map.groupBy(mistakes, ({ line }) => line ?? 0)]
    .filter(([line]) => line > 0)
    .sort(([a], [b]) => a - b);
  const numbers = lines.map((_, place) =>
    h("li", { class: located.some(([line]) => line === place + 1) && "error" }, String(place + 1)),
  );
  // Each has the room as far as the next one's line.
  const notes = located.map(([line, own], place) =>
    h(
      "li",
      { "--line": line, "--end": located[place + 1]?.[0] ?? lines.length + 3 },
      h("p", {}, own.map(({ message }) => message).join(" ")),
    ),
  );
  return h(
    "div.source",
    { "--lines": lines.length + 2 },
    h("ol.numbers", { "aria-hidden": "true" }, numbers),
    textArea("source", text, write, { wrap: "off", "aria-label": "The target, as TOML", autocapitalize: "off" }),
    notes.length > 0 && h("ul.notes", { "aria-hidden": "true" }, notes),
  );
}

/** @param {number} line */
function goTo(line) {
  const area = /** @type {HTMLTextAreaElement} */ (document.getElementById("source"));
  const end = area.value.split("\n", line).join("\n").length;
  area.setSelectionRange(end, end);
  focus("source");
  document.querySelector(`.numbers li:nth-child(${line})`)?.scrollIntoView({ block: "center" });
  redraw();
}
