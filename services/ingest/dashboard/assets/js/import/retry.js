// Importing a file again, or for real after its dry run, and what is asked first.

import { importPath, newKey, request, targetPath } from "../core/api.js";
import { say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { deletedRows, hasFile, isDryRun, linkTo, sameTarget } from "../core/imports.js";
import { confirm } from "../parts/confirm.js";
import { losses } from "./counts.js";
import { sequels } from "./related.js";

export class Retry {
  /** A key for each different request, so that asking again after a lost answer makes nothing twice. */
  #keys = new Map();
  #related;
  #signal;

  /** @param {import("./related.js").Related} related @param {AbortSignal} signal */
  constructor(related, signal) {
    this.#related = related;
    this.#signal = signal;
  }

  /**
   * It says whether it is a dry run and for which version, since the target's own options may have changed.
   * @param {Import} item @param {Texts} options
   */
  async ask(item, options) {
    const signal = this.#signal;
    const [{ later }, version] = await Promise.all([this.#related.refresh(), this.#version(item)]);
    let query = { dry_run: String(isDryRun(item)), ...options, ...sameTarget(item) };
    let question =
      query.dry_run === "false" && (isDryRun(item) ? startQuestion(item) : retryQuestion(item, options, later));
    if (version !== item.target_version) {
      question = query.dry_run === "false" && changeQuestion(item, version);
      query = { ...query, ...sameTarget({ ...item, target_version: version }), dry_run: "true" };
    }
    if (question && !(await confirm(signal, question))) return;
    const asked = JSON.stringify(query);
    if (!this.#keys.has(asked)) this.#keys.set(asked, newKey());
    const call = { method: "POST", query, key: this.#keys.get(asked), signal };
    location.hash = linkTo((await request(`${importPath(item.id)}/retry`, call)).id);
  }

  /** Its target's now. @param {Import} item @returns {Promise<number | null>} */
  async #version({ target, target_version: then }) {
    return then === null ? null : (await request(targetPath(target), { signal: this.#signal })).version;
  }
}

/** @param {Import} item @param {number | null} version @returns {Question} */
const changeQuestion = (item, version) => ({
  title: "The target has changed",
  text: `This ran with version ${item.target_version} of ${item.target}. Version ${version} may write other things, or delete rows. A dry run shows what, and can then be started.`,
  action: "Make a dry run",
  isSafe: true,
});

/** It always asks, as the dry run may be old. @param {Import} item @returns {Question} */
function startQuestion(item) {
  const text = [h("p", {}, "The data may have changed since this dry run."), deletesAhead(item)];
  return { title: "Import this file for real?", text, action: "Start import" };
}

/** What the start of a dry run would delete, or might by now. @param {Import} item @returns {Child} */
export const deletesAhead = (item) =>
  deletedRows(item) > 0
    ? [h("p", {}, "It will delete:"), losses(item)]
    : item.options.mode === "mirror" &&
      h(
        "p",
        {},
        say(
          "The dry run deleted nothing, but a mirror deletes any rows that have been added since and that the file lacks.",
          "This import replaces what is there. Anything added since the check that the file lacks is deleted.",
        ),
      );

/** If it can destroy anything. @param {Import} item @param {Texts} options @param {Import[]} later @returns {Question | false} */
function retryQuestion(item, options, later) {
  const again = later.filter((other) => hasFile(other));
  const since = sequels(item, again);
  if (item.removal_of || (options.mode ?? item.options.mode) === "mirror") {
    const text = item.removal_of
      ? "This deletes the rows that the removed import inserted, with their children."
      : `A mirror deletes the rows of ${item.target} that this file lacks, even those added since.`;
    return { title: "Retry, and delete rows?", text: [h("p", {}, text), since], action: "Retry" };
  }
  const text = `Rows of ${item.target} that have changed since may get this file's values back.`;
  const hasWritten = [item, ...again].some(
    (one) => one.status === "completed" || one.counts.inserted + one.counts.updated > 0,
  );
  return hasWritten && { title: "Import this file again?", text: [h("p", {}, text), since], action: "Import again" };
}
