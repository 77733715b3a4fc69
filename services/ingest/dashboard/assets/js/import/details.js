// What an import was asked to do.

import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { filesOf, linkTo } from "../core/imports.js";
import { originOf } from "../core/origins.js";
import { card } from "../parts/layout.js";

const ORIGINS = { retry: "Retry of", start: "Started from", unknown: "Same file as" };

/** @param {Import} item */
export function details(item) {
  const link = (/** @type {string | null} */ id) => id && h("a", { href: linkTo(id) }, h("code", {}, id));
  const { map, drop, ...options } = item.options;
  const mapped = Object.entries(map ?? {}).map(([column, from]) => [`map.${column}`, from]);
  const dropped = Object.entries(drop ?? {}).map(([name, value]) => [`drop.${name}`, value]);
  const inferred = filesOf(item).length > 0 ? "Inferred from the tables" : "Inferred from the table";
  const facts = Object.entries({
    Id: h("code", {}, item.id),
    [ORIGINS[originOf(item) ?? "unknown"]]: link(item.retry_of),
    Removes: link(item.removal_of),
    Undoes: link(item.undo_of),
    Repairs: link(item.repair_of),
    Target: item.target_version === null ? inferred : `${item.target}, version ${item.target_version}`,
    Ended: item.finished_at && moment(item.finished_at),
    Params: pairs(Object.entries(item.params)),
    Meta: pairs(Object.entries(item.meta)),
    Options: pairs([...Object.entries(options), ...mapped, ...dropped]),
  });
  const rows = facts.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]);
  return card("details", "Details", null, h("dl.facts", {}, rows));
}

/** @param {unknown[][]} entries */
function pairs(entries) {
  const shown = entries.map(([name, value]) => h("code.pair", {}, `${name}=${value === "\t" ? "tab" : value}`));
  return shown.length > 0 && h("div.chips", {}, shown);
}
