// What stands around every page.

import { focus, h } from "./core/dom.js";
import { moment } from "./core/format.js";
import { outage } from "./core/poll.js";
import { session } from "./core/session.js";
import { icon } from "./parts/icons.js";

/** @param {Me | null} me @param {string} title @param {Child} page @returns {Child[]} */
export function shell(me, title, page) {
  const lost = outage();
  return [
    h(
      "header.bar",
      {},
      me && h("button.skip", { onclick: () => focus("main") }, "Skip to content"),
      h("a.brand", { href: "#/" }, h("img", { src: "assets/icon.svg", alt: "", width: 32, height: 32 }), "Longshore"),
      me && [
        navigation(me),
        h("span.who", { title: "Signed in as" }, me.client),
        h("button.leave", { onclick: () => session.end() }, "Sign out"),
      ],
    ),
    h(
      "div.banner",
      { role: "status" },
      lost &&
        h(
          "p.offline",
          {},
          icon("warning"),
          h(
            "span",
            {},
            h("strong", {}, "Connection lost. "),
            `${lost.problem.message} Nothing here is newer than ${moment(lost.since)}. Trying again.`,
          ),
        ),
    ),
    h("main", { id: "main", tabindex: -1, "aria-label": title, class: lost && "stale" }, page),
  ];
}

/** @param {Me} me */
function navigation(me) {
  const here = location.hash.match(/^#\/(new|targets|system)\b/)?.[0] ?? "#/";
  /** @param {string} href @param {string} label */
  const link = (href, label) => h("a", { href, "aria-current": href === here && "page" }, label);
  return h(
    "nav",
    { "aria-label": "Pages" },
    link("#/", "Imports"),
    link("#/new", "New import"),
    me.admin && [link("#/targets", "Targets"), link("#/system", "System")],
  );
}
