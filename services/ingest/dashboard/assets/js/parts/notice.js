import { say } from "../core/audience.js";
import { h } from "../core/dom.js";
import { errorText } from "../core/plain.js";
import { icon } from "./icons.js";

/** @param {"warning" | "danger"} tone @param {Props} props @param {string} title @param {Child[]} body */
export const notice = (tone, props, title, ...body) =>
  h(`div.notice.${tone}`, props, icon("warning"), h("div", {}, title && h("strong", {}, title), body));

/** @param {string} message */
export const refusal = (message) => notice("danger", { role: "alert" }, "", h("p", {}, message));

/** @param {{warnings: Notice[]}} item */
export const warnings = (item) =>
  say(item.warnings, []).map(({ message }) => notice("warning", {}, "", h("p", {}, message)));

/** @param {string} title @param {Notice} error @param {Child} remedy */
export const failure = (title, error, remedy) =>
  notice(
    "danger",
    { class: "failure" },
    title,
    h("p", { role: "alert" }, errorText(error), " ", say(h("code.quiet", {}, error.code), null)),
    remedy,
  );
