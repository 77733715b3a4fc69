// Records a second over the last minutes. The drawing stretches to any width, so its labels are HTML.

import { h } from "../core/dom.js";
import { clock, compact, number, rough, span, sum } from "../core/format.js";
import { card } from "../parts/layout.js";

/** The least round number, with a round half, that is no less than this. @param {number} value */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/** @param {System["throughput"]} throughput */
export function chart({ step_seconds: step, points }) {
  const peak = Math.max(0, ...points.flatMap((point) => [point.staged, point.committed])) / step;
  const top = ceiling(peak);
  const period = span(1000 * step * points.length).replace(" 0 s", "");
  const [staged, committed] = [sum(points.map((point) => point.staged)), sum(points.map((point) => point.committed))];
  const summary = peak
    ? `${number(staged)} staged and ${number(committed)} committed in the last ${period}, peaking at ${rough(peak)} a second.`
    : `No records have moved in the last ${period}.`;

  /** @param {string} kind @param {number} x @param {number} width @param {number} records */
  const bar = (kind, x, width, records) => {
    const height = records && Math.max(0.6, (100 * records) / step / top);
    return h(`rect.${kind}`, { x, width, y: 100 - height, height });
  };
  const steps = points.map((point, x) =>
    h(
      "g",
      {},
      h(
        "title",
        {},
        `${clock(point.at)}: ${rough(point.staged / step)} staged, ${rough(point.committed / step)} committed a second`,
      ),
      h("rect.slot", { x, width: 1, height: 100 }),
      bar("staged", x + 0.08, 0.84, point.staged),
      bar("committed", x + 0.26, 0.48, point.committed),
    ),
  );
  const grid = [0, 50, 100].map((y) => h("line", { x2: points.length, y1: y, y2: y }));
  const frame = {
    viewBox: `0 0 ${points.length} 100`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": summary,
  };
  const times = [0, 1, 2].flatMap((third) => points.at((third * points.length) / 3) ?? []).map(({ at }) => clock(at));
  return card(
    "throughput",
    "Records a second",
    h("div.legend", {}, h("span.staged", {}, "Staged"), h("span.committed", {}, "Committed")),
    h(
      "div.chart",
      {},
      axis("y", [top, top / 2, 0].map(compact)),
      h("svg", frame, grid, steps),
      axis("x", [...times, "now"]),
    ),
    h("p.hint", {}, summary),
  );
}

/** @param {string} name @param {string[]} labels */
const axis = (name, labels) =>
  h(
    `div.${name}`,
    { "aria-hidden": "true" },
    labels.map((label) => h("span", {}, label)),
  );
