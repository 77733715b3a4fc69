// Saving a draft's mapping and options as a target.

import { request, targetPath } from "../core/api.js";
import { h } from "../core/dom.js";
import { ButtonRequest } from "../parts/button-request.js";
import { button, field, input } from "../parts/controls.js";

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
          "It gets this mapping and these options, so that such files need neither again.",
        ),
        this.#request.view(),
        h("div.actions", {}, button("Save", save, { busy: this.#request.busy || isLoading || !this.#name.trim() })),
      ),
    ];
  }

  /** A stored target is the start for the new one, and is replaced only under its own name. @param {Texts} query */
  async #save({ target, table, ...rest }) {
    const [name, signal, draft] = [this.#name.trim(), this.#signal, this.#draft];
    const { version = 0, options = {}, ...first } = target ? await request(targetPath(target), { signal }) : { table };
    for (const [option, value] of Object.entries(rest)) {
      const [kind, subject] = option.split(/\.(.*)/s);
      if (subject === undefined) options[kind] = value;
      else if (kind !== "param") options[kind] = { ...options[kind], [subject]: value };
    }
    const body = new Blob([JSON.stringify({ ...first, name, options })], { type: "application/json" });
    const query = { target_version: String(name === target ? version : 0) };
    await request(targetPath(name), { method: "PUT", query, body, signal, isSlow: true });
    draft.offer((await request("targets", { signal })).items);
    draft.choice = this.#saved = name;
    draft.options.clear();
    draft.columns.clear();
  }
}
