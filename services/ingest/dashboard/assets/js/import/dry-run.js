// A dry run that a page has begun in order to show it, and stops when it is no longer wanted.

import { Changes } from "../changes/changes.js";
import { importPath, newKey, request, tell } from "../core/api.js";
import { hasEnded } from "../core/imports.js";
import { session } from "../core/session.js";
import { Files } from "./files.js";
import { Follower } from "./follower.js";
import { Rejects } from "./rejects.js";
import { Related } from "./related.js";

export class DryRun {
  /** @param {string} id @param {AbortSignal} signal @param {string} prefix Keeps ids apart. */
  constructor(id, signal, prefix) {
    this.follower = new Follower(id, signal);
    this.related = new Related(this.follower, signal, (item) => !hasEnded(item));
    this.files = new Files();
    this.rejects = new Rejects(this.follower, signal, `${prefix}rejects`);
    this.changes = new Changes(this.follower, signal, { id: `${prefix}changes`, isBrief: true });
  }

  /**
   * It holds locks while it runs, so it is cancelled with the signal or the tab. The request itself is never given up, as
   * only its answer says what to cancel.
   * @param {string} path @param {{query?: Texts, body?: Blob}} call @param {AbortSignal} signal
   */
  static async begin(path, { query, body }, signal, prefix = "") {
    const token = session.token();
    const { id } = await request(path, { method: "POST", query: { ...query, dry_run: "true" }, body, key: newKey() });
    const dryRun = new DryRun(id, signal, prefix);
    const stop = () => dryRun.isRunning && tell(`${importPath(id)}/cancel`, { method: "POST", token });
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    addEventListener("pagehide", stop, { signal });
    return dryRun;
  }

  get isRunning() {
    const { item, problem } = this.follower;
    return !problem && !(item && hasEnded(item));
  }
}
