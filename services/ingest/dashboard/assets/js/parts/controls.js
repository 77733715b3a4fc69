// Buttons and fields. A busy button is not `disabled`, which would lose the keyboard's place.

import { h, redraw } from "../core/dom.js";

/** @param {Child} label @param {(click: MouseEvent) => unknown} act @param {Props & {busy?: boolean}} props */
export const button = (label, act, { busy, ...props } = {}) =>
  h("button.button", { type: "button", "aria-disabled": busy, onclick: busy ? null : act, ...props }, label);

/** @param {string} label @param {boolean} busy @param {Props} props */
export const submit = (label, busy, props = {}) =>
  h("button.button", { class: "primary", "aria-disabled": busy, ...props }, label);

/** @param {() => unknown} act @param {Child[]} children */
export function form(act, ...children) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    act();
  };
  return h("form", { onsubmit }, children);
}

/** @param {(value: string) => void} set @returns {(event: {target: HTMLInputElement}) => void} */
const listener = (set) => (event) => {
  set(event.target.value);
  redraw();
};

/** @param {string} id @param {string} value @param {(value: string) => void} set @param {Props} props */
export const input = (id, value, set, props = {}) =>
  h("input", { id, value, oninput: listener(set), autocomplete: "off", spellcheck: "false", ...props });

/** @type {typeof input} */
export const textArea = (id, value, set, props = {}) =>
  h("textarea", { id, value, oninput: listener(set), spellcheck: "false", ...props });

/**
 * @param {string} id @param {string} value @param {(value: string) => void} set
 * @param {string[][]} choices Each is a value, and its label if that differs.
 * @param {Props} props
 */
export const select = (id, value, set, choices, props = {}) =>
  h(
    "select",
    { id, value, onchange: listener(set), ...props },
    choices.map(([choice, label]) => h("option", { key: choice, value: choice }, label ?? choice)),
  );

/** @param {Child} label @param {View} control @param {Child} [hint] */
export function field(label, control, hint) {
  const { id } = control.props;
  const described = hint ? `${id}-hint` : null;
  return h(
    "div.field",
    { key: id },
    h("label", { for: id }, label),
    { ...control, props: { ...control.props, "aria-describedby": described } },
    hint && h("div.hint", { id: described }, hint),
  );
}
