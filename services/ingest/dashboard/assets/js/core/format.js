// Numbers, times and names as people read them.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** @param {number} value */
export const number = (value) => WHOLE.format(value);

/** @param {number} value */
export const rough = (value) => ROUGH.format(value);

/** @param {number} value */
export const compact = (value) => COMPACT.format(value);

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10));
  return power ? `${rough(size / 1024 ** power)} ${["KiB", "MiB", "GiB"][power - 1]}` : count(size, "byte");
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${number(Math.max(0, ms))} ms`;
  return ms < 9950 ? `${(ms / 1000).toFixed(1)} s` : span(ms);
}

/** To the second at best, for what ticks or is guessed. @param {number} ms */
export function span(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  if (days) return `${days} d ${hours % 24} h`;
  if (hours) return `${hours} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

/** @param {string | number} time */
export const moment = (time) => MOMENT.format(new Date(time));

/** @param {string | number} time */
export const clock = (time) => CLOCK.format(new Date(time));

/** @param {string} time @param {number} now */
export function ago(time, now) {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : DAY.format(new Date(time));
}

/** `invalid_value` as "Invalid value". @param {string} code */
export const words = (code) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);
