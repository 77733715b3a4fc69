// Speaking with the page that frames this one. The content security policy has already limited which that can be.

import { redraw } from "../core/dom.js";

/** Known from its first message. */
let origin = "";
/** The latest of each type, until then. @type {Map<string, unknown>} */
const unsent = new Map();

/** @param {"progress" | "result" | "expired" | "height"} type @param {unknown} [detail] */
export function tellHost(type, detail) {
  if (origin) parent.postMessage({ type, detail }, origin);
  else unsent.set(type, detail);
}

export function meetHost() {
  addEventListener("message", (message) => {
    if (message.source !== parent || !message.data?.longshore) return;
    ({ origin } = message);
    takeLook(message.data.longshore);
    for (const [type, detail] of unsent) parent.postMessage({ type, detail }, origin);
    unsent.clear();
    redraw();
  });
  new ResizeObserver(() => tellHost("height", Math.ceil(document.body.getBoundingClientRect().height))).observe(
    document.body,
  );
  parent.postMessage({ type: "ready" }, "*");
}

/** @param {Texts} look */
function takeLook({ accent, text, background, font }) {
  const root = document.documentElement;
  for (const [name, colour] of Object.entries({ accent, text, background })) {
    root.style.setProperty(`--host-${name}`, CSS.supports("color", colour) ? colour : "");
  }
  root.style.setProperty("--host-font", font);
  root.classList.toggle("dark", isLight(text));
  root.classList.toggle("light-accent", accent ? isLight(accent) : isLight(text));
}

/** @param {string} colour In any notation. */
function isLight(colour) {
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 150;
}
