// A dry run that a page has begun in order to show it, and stops when it is no longer wanted.

import { Changes } from "../changes/changes.js";
import { importPath, request } from "../core/api.js";
import { hasEnded } from "../core/imports.js";
import { Files } from "./files.js";
import { Follower } from "./follower.js";
import { Rejects } from "./rejects.js";

export class DryRun {
  /** @param {string} id @param {AbortSignal} signal @param {string} prefix Keeps ids apart. */
  constructor(id, signal, prefix = "") {
    this.follower = new Follower(id, signal);
    this.files = new Files();
    this.rejects = new Rejects(this.follower, signal, `${prefix}rejects`);
    this.changes = new Changes(this.follower, signal, { id: `${prefix}changes`, isBrief: true });
  }

  get isRunning() {
    const { item, problem } = this.follower;
    return !problem && !(item && hasEnded(item));
  }

  /** It holds locks while it runs. If this fails, it ends by itself. */
  stop() {
    if (this.isRunning) request(`${importPath(this.follower.id)}/cancel`, { method: "POST" }).catch(() => {});
  }
}
