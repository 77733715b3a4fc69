// A new import.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { linkTo } from "../core/imports.js";
import { Screen } from "./screen.js";

/** @param {Visit} visit @returns {Page} */
export function newPage(visit) {
  const listTargets = async () => (await request("targets", { signal: visit.signal })).items;
  const screen = new Screen(visit, listTargets, (item) => (location.hash = linkTo(item.id)));
  return () => ({ title: "New import", body: [h("h1", {}, "New import"), screen.view()] });
}
