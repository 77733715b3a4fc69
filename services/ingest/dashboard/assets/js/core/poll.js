// Keeps pages fresh, and knows whether Longshore is in reach.
//
// Polling holds no connection open, so any number of tabs fit the browser's six, and each request checks the token.

import { redraw } from "./dom.js";
import { Problem } from "./problem.js";

const RETRY_MS = 2000;

/** @type {Map<object, {problem: Problem, since: number}>} */
const failing = new Map();

/** Why a poll that still runs is failing, and when it last had an answer. */
export const outage = () => [...failing.values()].at(0);

/**
 * Runs `step` until the signal aborts, never twice at once, and redraws after each. A hidden tab rests.
 * @param {AbortSignal} signal
 * @param {() => Promise<number | null>} step Gives the milliseconds until the next, or null if there is none.
 * @param {(problem: Problem) => void} onRefusal Polling then ends.
 * @returns {() => void} Cuts the present pause short.
 */
export function poll(signal, step, onRefusal) {
  let resume = () => {};
  const wake = () => resume();
  signal.addEventListener("abort", () => {
    failing.delete(wake);
    wake();
  });
  document.addEventListener("visibilitychange", wake, { signal });
  addEventListener("online", wake, { signal });

  async function run() {
    let since = Date.now();
    while (!signal.aborted) {
      /** @type {number | null} */
      let pause = RETRY_MS;
      try {
        pause = await step();
        since = Date.now();
        failing.delete(wake);
      } catch (error) {
        if (signal.aborted) return;
        const problem = Problem.from(error);
        // A proxy that has lost its backend may answer with any status.
        if (problem.isPassing || problem.code === "proxy") failing.set(wake, { problem, since });
        else {
          failing.delete(wake);
          onRefusal(problem);
          pause = null;
        }
      }
      redraw();
      if (pause === null) return;
      await new Promise((resolve) => {
        resume = () => resolve(null);
        if (!document.hidden) setTimeout(resolve, pause ?? 0);
      });
    }
  }
  run();
  return wake;
}

/** A controller that also aborts with its parent. @param {AbortSignal} parent */
export function within(parent) {
  const controller = new AbortController();
  parent.addEventListener("abort", () => controller.abort(), { signal: controller.signal });
  return controller;
}
