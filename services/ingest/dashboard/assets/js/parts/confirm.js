import { h, patch } from "../core/dom.js";
import { button } from "./controls.js";

/**
 * Asks before something is destroyed. The safe answer has the focus, and leaving the page gives it too.
 * @param {AbortSignal} signal @param {Question} question
 * @returns {Promise<boolean>}
 */
export function confirm(signal, { title, text, action, isSafe }) {
  if (document.querySelector("dialog")) return Promise.resolve(false);
  const above = document.activeElement?.getBoundingClientRect().top ?? 0;
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.setAttribute("aria-labelledby", "question");
  dialog.setAttribute("aria-describedby", "consequence");
  dialog.style.setProperty("--dialog-top", `${above - 160}px`);
  const refuse = () => dialog.close();
  /** A double click that opened the dialog may end on this button. @param {MouseEvent} click */
  const agree = (click) => click.detail > 1 || dialog.close("yes");
  patch(dialog, [
    h("h2", { id: "question" }, title),
    h("div", { id: "consequence" }, text),
    h(
      "div.actions",
      {},
      button("Go back", refuse, { autofocus: true }),
      button(action, agree, { class: isSafe ? "primary" : "destroy" }),
    ),
  ]);
  signal.addEventListener("abort", refuse);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      signal.removeEventListener("abort", refuse);
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
