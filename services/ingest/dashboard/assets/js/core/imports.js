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
export const isDryRun = (item) => item.options.dry_run === true;

/** Whether it commits everything or nothing. @param {Import} item */
export const isAllOrNothing = ({ options, removal_of }) =>
  options.commit === "atomic" || options.mode === "mirror" || options.dry_run === true || removal_of !== null;

/** @param {Listed} item */
export const nameOf = (item) => item.filename?.trim() || `Import ${item.id.slice(-8)}`;

/** @param {string} id */
export const linkTo = (id) => `#/imports/${encodeURIComponent(id)}`;

/** The records that its present phase has dealt with. @param {Import} item */
export const doneInPhase = ({ status, progress }) => (status === "staging" ? progress.staged : progress.committed);

/** @param {Import} item */
export const elapsed = (item) =>
  (item.finished_at ? Date.parse(item.finished_at) : now()) - Date.parse(item.created_at);

/** @param {Import} item */
export const deletedRows = (item) => sum(Object.values(item.tables).map((rows) => rows.deleted));
