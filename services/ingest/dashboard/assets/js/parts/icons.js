import { h } from "../core/dom.js";

const PATHS = {
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  stop: "M8 2a6 6 0 100 12A6 6 0 008 2zM4 12l8-8",
  clock: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3.2l2 1.3",
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.7v2.8M8 11.5v.01",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  upload: "M8 10.5v-8M4.5 6L8 2.5 11.5 6M2.5 10.5v3h11v-3",
  file: "M4 1.8h5l3.5 3.5v8.9H4zM9 1.8v3.5h3.5M6.2 8.5h4M6.2 11h4",
  plus: "M8 3v10M3 8h10",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: PATHS[name] }));
