// A new import.

import { h } from "../core/dom.js";
import { linkTo } from "../core/imports.js";
import { Screen } from "./screen.js";

/** @param {Visit} visit @returns {Page} */
export function newPage(visit) {
  const screen = new Screen(visit, (item) => (location.hash = linkTo(item.id)));
  return () => ({ title: "New import", body: [h("h1", {}, "New import"), screen.view()] });
}
