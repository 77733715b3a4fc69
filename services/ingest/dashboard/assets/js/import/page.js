// One import.

import { Changes } from "../changes/changes.js";
import { h } from "../core/dom.js";
import { duration, moment } from "../core/format.js";
import { elapsed, hasEnded, hasFile, isDryRun, linkTo, nameOf } from "../core/imports.js";
import { Targets } from "../core/targets.js";
import { loading } from "../parts/layout.js";
import { failure, refusal, warnings } from "../parts/notice.js";
import { Remedy } from "../parts/options.js";
import { status, tags } from "../parts/status.js";
import { Fixer } from "../fix/fixer.js";
import { Actions } from "./actions.js";
import { counts, rowCounts } from "./counts.js";
import { details } from "./details.js";
import { Files } from "./files.js";
import { Follower } from "./follower.js";
import { pace, phases, waiting } from "./progress.js";
import { reading } from "./reading.js";
import { Rejects } from "./rejects.js";
import { Related, sequels } from "./related.js";
import { ReversalDialog } from "./reversal-dialog.js";
import { timings } from "./timings.js";

/** @param {Visit} visit @param {string} id @returns {Page} */
export function importPage(visit, id) {
  const { me, signal } = visit;
  const [follower, targets] = [new Follower(id, signal), new Targets(visit)];
  const [rejects, changes] = [new Rejects(follower, signal), new Changes(follower, signal)];
  const [files, reversal, related] = [new Files(), new ReversalDialog(visit), new Related(follower, signal)];
  const actions = new Actions({ targets, related, reversal }, signal);
  const fixer = new Fixer({ rejects, related }, signal, (repair) => (location.hash = linkTo(repair.id)));
  const remedy = new Remedy("error");

  /** Nothing unless it has a file that can be imported again. @param {Import} item @returns {import("../parts/options.js").Again | undefined} */
  function again(item) {
    if (!hasFile(item) || related.known?.retry_refusal !== null) return undefined;
    return {
      label: "Retry with these options",
      busy: actions.request.busy,
      mayGive: targets.mayGive({ name: item.target }),
      apply: (options) => actions.retry(item, options),
      remap: item.set ? undefined : () => actions.remap(item),
    };
  }

  /** @param {Import} item */
  function error(item) {
    if (item.status !== "failed" || !item.error) return null;
    const how = again(item);
    return failure("The import failed", item.error, how && remedy.view(item.error, how));
  }

  return () => {
    const { item, problem } = follower;
    if (!item) {
      return { title: "Import", body: problem ? [h("h1", {}, "Import"), refusal(problem.message)] : loading() };
    }
    const cards = [
      h("div.column", {}, timings(item), rowCounts(item)),
      h("div.column", {}, rejects.view(item, again(item), fixer.opener(item)), details(item)),
    ];
    return {
      title: `${nameOf(item)}: ${item.status}`,
      body: [
        h("div.top", {}, heading(item), actions.view(item)),
        actions.request.view(`${item.status} ${item.cancel_requested}`),
        sequels(item, related.known?.later ?? []),
        hasEnded(item) && !item.undo_of && unrepeatable(related.known?.retry_refusal),
        error(item),
        waiting(item, me, related),
        warnings(item),
        reading(item),
        !item.undo_of && changes.warning(item),
        h("section.card", { "aria-label": "Progress" }, phases(item), pace(item, follower.pace.rate()), counts(item)),
        files.view(item),
        fixer.view(item),
        h("div.columns", {}, cards),
        changes.view(item),
        reversal.view(),
      ],
    };
  };
}

/** @param {Import} item */
const heading = (item) =>
  h(
    "div",
    {},
    h("div.title", {}, h("h1", {}, nameOf(item)), h("span", { role: "status" }, status(item)), tags(item)),
    h(
      "p.quiet",
      {},
      item.undo_of ? "In " : item.removal_of ? "From " : "Into ",
      h("a", { href: `#/?${new URLSearchParams({ target: item.target })}` }, item.target),
      ` · by ${item.client} · ${moment(item.created_at).replaceAll(" ", "\u00a0")}`,
      hasEnded(item) && ` · took ${duration(elapsed(item))}`,
      isDryRun(item) && " · a dry run writes nothing",
    ),
  );

/** @param {Notice | null | undefined} why */
const unrepeatable = (why) => why && h("p.hint.unrepeatable", {}, "It cannot be retried. ", why.message);
