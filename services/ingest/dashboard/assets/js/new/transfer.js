// A file on its way to the server, which holds it for the previews, the dry runs and the import.

import { tell, upload, uploadPath } from "../core/api.js";
import { redraw } from "../core/dom.js";
import { within } from "../core/poll.js";
import { Problem } from "../core/problem.js";

export class Transfer {
  /** @type {File | null} */
  file = null;
  sent = 0;
  /** Why the last file is not there. */
  error = "";
  #draft;
  #signal;
  /** @type {AbortController | undefined} */
  #sending;

  /** @param {import("./draft.js").Draft} draft @param {AbortSignal} signal */
  constructor(draft, signal) {
    this.#draft = draft;
    this.#signal = signal;
  }

  /** @param {File} file */
  async send(file) {
    this.stop();
    const { signal } = (this.#sending = within(this.#signal));
    if (this.#draft.upload) tell(uploadPath(this.#draft.upload.id), { method: "DELETE" });
    this.#draft.dropFile();
    this.file = file;
    /** @param {number} bytes */
    const onSent = (bytes) => {
      this.sent = Math.min(bytes, file.size);
      redraw();
    };
    onSent(0);
    try {
      this.#draft.upload = await upload(file, { query: { filename: file.name }, signal }, onSent);
    } catch (error) {
      const why = (await isReadable(file)) ? Problem.from(error).message : "The file has changed or cannot be read.";
      if (signal.aborted) return;
      this.error = `${why} Choose the file again.`;
    }
    this.file = null;
    redraw();
  }

  stop() {
    this.#sending?.abort();
    [this.file, this.error] = [null, ""];
  }
}

/** A browser will not read a file that has changed since it was chosen, and blames the network. @param {File} file */
const isReadable = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );
