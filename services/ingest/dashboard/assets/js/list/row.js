import { now } from "../core/api.js";
import { h } from "../core/dom.js";
import { ago, count, duration, moment, number, span } from "../core/format.js";
import {
  deletedRows,
  doneInPhase,
  elapsed,
  hasEnded,
  isDryRun,
  isPartlyRead,
  linkTo,
  nameOf,
} from "../core/imports.js";
import { waitOf } from "../core/waits.js";
import { meter } from "../parts/layout.js";
import { status, tags } from "../parts/status.js";

/** @param {Listed} item @param {Me} me */
export function row(item, me) {
  const whose = [item.target, me.admin && item.client].filter(Boolean).join(" · ");
  const { created_at: time } = item;
  return h(
    "li.row",
    { key: item.id },
    h(
      "div.what",
      {},
      h(
        "div.name",
        {},
        h("a", { id: `open-${item.id}`, href: linkTo(item.id) }, nameOf(item)),
        !item.unreadable && tags(item),
      ),
      h("div.sub", {}, whose),
    ),
    h("div.state", {}, item.unreadable ? h("span.status", {}, "Unreadable") : status(item)),
    h("div.result", {}, item.unreadable ? `Damaged: ${item.unreadable.join(", ")}` : result(item)),
    h(
      "div.when",
      {},
      time && h("time", { datetime: time, title: moment(time) }, ago(time, now())),
      !item.unreadable &&
        h("div.sub", {}, hasEnded(item) ? `took ${duration(elapsed(item))}` : `for ${span(elapsed(item))}`),
    ),
  );
}

/** @param {Import} item @returns {Child} */
function result(item) {
  if (item.error && item.status === "failed") return h("div.reason", {}, item.error.message);
  if (hasEnded(item)) return outcomes(item);
  const [done, { total }] = [doneInPhase(item), item.progress];
  const sofar = total === null ? count(done, "record") : `${number(done)} of ${number(total)}`;
  const why = item.waiting && h("span.why", {}, waitOf(item.waiting.reason).label);
  if (item.status === "queued") return h("div.sub", {}, why ?? "Not begun yet");
  return [meter(`Progress of ${nameOf(item)}`, done, total), h("div.sub", {}, why && [why, " · "], sofar)];
}

/** @param {Import} item */
function outcomes(item) {
  const { records, inserted, updated, rejected, unapplied } = item.counts;
  const deleted = deletedRows(item);
  if (item.removal_of) return `${count(deleted, "row")} ${isDryRun(item) ? "would be deleted" : "deleted"}`;
  const [written, refused] = item.undo_of
    ? [{ "taken back": updated }, "left alone"]
    : [{ inserted, updated, deleted, "not written": unapplied }, "rejected"];
  const parts = Object.entries(written)
    .filter(([, value]) => value > 0)
    .map(([outcome, value]) => `${number(value)} ${outcome}`);
  const changes = isDryRun(item) ? "nothing written" : parts.join(" · ") || "no changes";
  return [
    h("div", {}, isPartlyRead(item) && "At least ", count(records, "record")),
    h("div.sub", {}, rejected > 0 && [h("span.rejected", {}, `${number(rejected)} ${refused}`), " · "], changes),
  ];
}
