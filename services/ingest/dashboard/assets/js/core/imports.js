// What follows from an import's fields.

import { now } from "./api.js";
import { sum } from "./format.js";

/** @type {Status[]} */
export const PHASES = ["queued", "staging", "committing", "finishing"];
/** @type {Status[]} */
export const STATUSES = [...PHASES, "completed", "failed", "cancelled"];

/** @param {Import} item */
export const hasEnded = (item) => !PHASES.includes(item.status);

/** @param {Import} item */
export const isDryRun = (item) => item.kind === "dry_run";

/** A removal or an undo has none, nor has its dry run. @param {Import} item */
export const hasFile = (item) => !item.removal_of && !item.undo_of;

/** The files of a set. @param {Import} item */
export const filesOf = (item) => item.files ?? [];

/** It ended before all of its records had been tried, so it may have more rejects than it knows. @param {Import} item */
export const isCutShort = (item) => hasEnded(item) && (item.counts.unapplied > 0 || isPartlyRead(item));

/** It ended before its file's end, so its counts leave records out. @param {Import} item */
export const isPartlyRead = (item) => hasEnded(item) && item.progress.total === null && item.counts.records > 0;

/** It has completed, or may yet. @param {Import} item */
export const stands = (item) => item.status === "completed" || !hasEnded(item);

/** Whether it waits for more than its own pace. @param {Import} item */
export const standsStill = (item) => item.waiting !== null && item.waiting.reason !== "max_rate";

/** @param {Listed} item */
export const nameOf = (item) => item.filename?.trim() || `Import ${item.id.slice(-8)}`;

/** What the names of its downloads begin with. @param {Import} item */
export const stemOf = (item) => nameOf(item).replace(/(\.\w+)?(\.gz|\.zst)?$/, "");

/** @param {string} id */
export const linkTo = (id) => `#/imports/${encodeURIComponent(id)}`;

/** The records that its present phase has dealt with. @param {Import} item */
export const doneInPhase = ({ status, progress }) => (status === "staging" ? progress.staged : progress.committed);

/** @param {Import} item */
export const elapsed = (item) =>
  (item.finished_at ? Date.parse(item.finished_at) : now()) - Date.parse(item.created_at);

/** @param {Import} item */
export const deletedRows = (item) => sum(Object.values(item.tables).map((rows) => rows.deleted));

/** @param {Import} item */
export const wroteRows = (item) =>
  Object.values(item.tables).some((rows) => rows.inserted + rows.updated + rows.deleted > 0);

/** The query with which a retry is refused if the target has changed since. @param {Import} item @returns {Texts} */
export const sameTarget = ({ target_version: version }) =>
  version === null ? {} : { target_version: String(version) };
