// Chooses the page from the session and the URL's hash.

import { request } from "./core/api.js";
import { focus, h, inert, mount, redraw } from "./core/dom.js";
import { words } from "./core/format.js";
import { poll } from "./core/poll.js";
import { session } from "./core/session.js";
import { importPage } from "./import/page.js";
import { listPage } from "./list/page.js";
import { newPage } from "./new/page.js";
import { empty, loading } from "./parts/layout.js";
import { shell } from "./shell.js";
import { signInPage } from "./sign-in.js";
import { systemPage } from "./system/page.js";
import { targetPage } from "./targets/editor.js";
import { targetsPage } from "./targets/list.js";

/** @type {Me | null} */
let me = null;
/** @type {Page} */
let page;
let visit = new AbortController();
let visits = 0;

/** @param {string} title @param {string} text @returns {Page} */
const deadEnd = (title, text) => () => ({
  title,
  body: [h("h1", {}, title), empty(text, "", h("a.button", { href: "#/" }, "See the imports"))],
});

/** @param {string} path @param {Visit} context @returns {Page} */
function route(path, context) {
  const id = path.match(/^\/imports\/([\w-]+)$/)?.[1];
  if (id) return importPage(context, id);
  if (path === "/") return listPage(context);
  if (path === "/new") return newPage(context);
  const [, part, name] = path.match(/^\/(system|targets)(?:\/([\w+-]+))?$/) ?? [];
  if (!part) return deadEnd("Not found", "There is no such page");
  if (!context.me.admin) return deadEnd(words(part), `Only the admin can see the ${part}`);
  if (part === "system") return systemPage(context);
  return name ? targetPage(context, name) : targetsPage(context);
}

/** Asks whose the token is. @param {AbortSignal} signal @returns {Page} */
function greeting(signal) {
  const greet = async () => {
    me = await request("me", { signal });
    navigate();
    return null;
  };
  poll(signal, greet, (problem) => session.end(problem.message));
  return () => ({ title: "Loading", body: loading() });
}

function navigate() {
  visit.abort();
  visit = new AbortController();
  visits += 1;
  const { signal } = visit;
  const [path, query] = location.hash.slice(1).split(/\?(.*)/);
  if (me) page = route(path || "/", { me, query: new URLSearchParams(query), signal });
  else page = session.token() ? greeting(signal) : signInPage();
  redraw();
  scrollTo(0, 0);
  focus(session.token() ? "main" : "token");
}

session.addEventListener("change", () => {
  me = null;
  navigate();
});
addEventListener("hashchange", navigate);
history.scrollRestoration = "manual";
navigate();
mount(() => {
  const { title, body } = page();
  const tab = `${inert(title)} · Longshore`;
  if (document.title !== tab) document.title = tab;
  return shell(me, title, h("div.page", { key: visits }, body));
});
focus("token");
