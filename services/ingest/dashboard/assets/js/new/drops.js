// Files that are dropped on the page. The whole window takes one, or a near miss would open it in place of the page.

import { redraw } from "../core/dom.js";

export class Drops {
  isOver = false;

  /** @param {AbortSignal} signal @param {(file: File) => void} take @param {(why: string) => void} refuse */
  constructor(signal, take, refuse) {
    /** @param {DataTransfer} dropped */
    const drop = ({ files, items }) => {
      if (files.length !== 1) refuse("Drop one file at a time. Several go together as a zip.");
      else if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory))
        refuse("That is a folder. Drop one of its files, or a zip of it.");
      else take(files[0]);
    };
    /** @param {DragEvent} event */
    const drag = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      this.isOver = event.type === "dragover";
      if (event.type === "drop") drop(event.dataTransfer);
      redraw();
    };
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
      addEventListener(type, drag, { signal });
  }
}
