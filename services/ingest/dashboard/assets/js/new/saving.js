// Saving a draft's mapping and options as a target.

import { request, targetPath } from "../core/api.js";
import { h } from "../core/dom.js";
import { ButtonRequest } from "../parts/button-request.js";
import { confirm } from "../parts/confirm.js";
import { button, field, input } from "../parts/controls.js";

/** Each is worked out for each file, and a stale one would misread the next without an error. */
const OF_ONE_FILE = ["format", "encoding", "sheet", "delimiter", "header_row"];

export class Saving {
  #name = "";
  #saved = "";
  #request = new ButtonRequest();
  #draft;
  #signal;

  /** @param {import("./draft.js").Draft} draft @param {AbortSignal} signal */
  constructor(draft, signal) {
    this.#draft = draft;
    this.#signal = signal;
  }

  /** @param {Texts} query @param {boolean} isLoading */
  view(query, isLoading) {
    const save = () => this.#request.run(() => this.#save(query));
    const name = input("target-name", this.#name, (text) => (this.#name = text), { form: "none" });
    const isOwn = this.#saved && this.#saved === this.#draft.choice;
    return [
      isOwn &&
        h(
          "p.applied",
          { role: "status" },
          "Saved as target ",
          h("a", { href: `#/targets/${this.#saved}` }, this.#saved),
          ", which this import now uses.",
        ),
      h(
        "details.saving",
        {},
        h("summary", {}, "Save as a target"),
        field(
          "Name of the target",
          name,
          "It gets this mapping and these options, but for the encoding, sheet, delimiter and header line.",
        ),
        this.#request.view(),
        h("div.actions", {}, button("Save", save, { busy: this.#request.busy || isLoading || !this.#name.trim() })),
      ),
    ];
  }

  /** A stored target is the start for the new one, and is replaced only under its own name. @param {Texts} query */
  async #save({ target, table, ...rest }) {
    const [name, signal, draft] = [this.#name.trim(), this.#signal, this.#draft];
    const text = `Every client's next import into ${name} will have this mapping and these options.`;
    if (name === target && !(await confirm(signal, { title: "Replace this target?", text, action: "Replace" }))) return;
    const { version = 0, options = {}, ...first } = target ? await request(targetPath(target), { signal }) : { table };
    for (const [option, value] of Object.entries(rest).filter(([own]) => !OF_ONE_FILE.includes(own))) {
      const [kind, subject] = option.split(/\.(.*)/s);
      if (subject === undefined) options[kind] = value;
      else if (kind !== "param") options[kind] = { ...options[kind], [subject]: value };
    }
    const body = new Blob([JSON.stringify({ ...first, name, options })], { type: "application/json" });
    const query = { target_version: String(name === target ? version : 0) };
    await request(targetPath(name), { method: "PUT", query, body, signal, isSlow: true });
    draft.offer((await request("targets", { signal })).items);
    draft.choice = this.#saved = name;
    draft.options = new Map([...draft.options].filter(([own]) => OF_ONE_FILE.includes(own)));
    draft.columns.clear();
  }
}
