// Calls to the public API. Paths are relative, so that the page works under any prefix.

import { Problem, silent, unreachable } from "./problem.js";
import { session } from "./session.js";

/** Longer than the server's own limits on a request, unless those were raised. */
const SILENCE_MS = 10_000;
const TRANSFER_SILENCE_MS = 90_000;

let skew = 0;

/** The time by the server's clock, which stamps the imports. */
export const now = () => Date.now() + skew;

/** An idempotency key. `randomUUID` would need HTTPS. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {string} id */
export const importPath = (id) => `imports/${encodeURIComponent(id)}`;

/** @param {string} id */
export const uploadPath = (id) => `uploads/${encodeURIComponent(id)}`;

/** @param {string} name */
export const targetPath = (name) => `targets/${encodeURIComponent(name)}`;

/**
 * @typedef {object} Call
 * @property {string} [method]
 * @property {Texts} [query]
 * @property {string} [key] An idempotency key.
 * @property {string | null} [token] In place of the session's.
 * @property {AbortSignal} [signal]
 * @property {Blob} [body]
 * @property {string} [accept]
 * @property {boolean} [isSlow] The server has a file to read first.
 * @property {boolean} [keepalive]
 */

/** @param {string} path @param {Call} call @returns {Promise<any>} */
export const request = async (path, call = {}) => JSON.parse((await requestText(path, call)) || "null");

/** @param {string} path @param {Call} call */
export async function requestText(path, call) {
  return (await receive(path, call, call.isSlow ? TRANSFER_SILENCE_MS : SILENCE_MS)).text();
}

/** For what would end by itself if this failed. It outlives the page. @param {string} path @param {Call} call */
export const tell = (path, call) => request(path, { ...call, keepalive: true }).catch(() => {});

/** The lines of an NDJSON answer, unparsed. A filter may search long for the first. @param {string} path @param {Call} call */
export async function requestLines(path, call) {
  return (await requestText(path, { ...call, isSlow: true })).split("\n").filter(Boolean);
}

/** A link could not send the token. @param {string} path @param {Call} call @param {string} filename */
export async function download(path, call, filename) {
  const body = await receive(path, call, TRANSFER_SILENCE_MS);
  const href = URL.createObjectURL(body.slice(0, body.size, "application/octet-stream"));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Only XMLHttpRequest tells how much has been sent.
 * @param {File} file @param {Call} call @param {(bytes: number) => void} onSent
 * @returns {Promise<Upload>}
 */
export function upload(file, call, onSent) {
  const xhr = new XMLHttpRequest();
  const watch = watchdog(TRANSFER_SILENCE_MS, call.signal);
  /** @type {Promise<string>} */
  const answer = new Promise((resolve, reject) => {
    watch.signal.onabort = () => {
      reject(silent());
      xhr.abort();
    };
    xhr.upload.onprogress = ({ loaded }) => {
      watch.feed();
      onSent(loaded);
    };
    xhr.onerror = () => reject(unreachable());
    xhr.onload = () => (xhr.status < 300 ? resolve(xhr.response) : reject(refusal(xhr.status, xhr.response, call)));
    xhr.open("POST", url("uploads", call));
    for (const [name, value] of Object.entries(headers(call))) xhr.setRequestHeader(name, value);
    xhr.setRequestHeader("Content-Type", "application/octet-stream");
    xhr.send(file);
  });
  return answer.then(JSON.parse).finally(watch.stop);
}

/** @param {string} path @param {Call} call @param {number} patience */
async function receive(path, call, patience) {
  const { signal, feed, stop } = watchdog(patience, call.signal);
  try {
    const { method, body: sent, keepalive } = call;
    const response = await fetch(url(path, call), { method, headers: headers(call), body: sent, keepalive, signal });
    // The header is in whole seconds, so a small difference says nothing.
    const ahead = Date.parse(response.headers.get("Date") ?? "") - Date.now();
    skew = Math.abs(ahead) > 3000 ? ahead : 0;
    const fed = new TransformStream({
      transform(bytes, out) {
        feed();
        out.enqueue(bytes);
      },
    });
    const body = await new Response(response.body?.pipeThrough(fed)).blob();
    if (!response.ok) throw refusal(response.status, await body.text(), call);
    return body;
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw signal.aborted ? silent() : unreachable();
  } finally {
    stop();
  }
}

/** A signal that aborts with the caller's, or once it has gone unfed. @param {number} ms @param {AbortSignal} [outer] */
function watchdog(ms, outer) {
  const controller = new AbortController();
  const abort = () => controller.abort();
  let timer = setTimeout(abort, outer?.aborted ? 0 : ms);
  outer?.addEventListener("abort", abort);
  return {
    signal: controller.signal,
    feed() {
      clearTimeout(timer);
      timer = setTimeout(abort, ms);
    },
    stop() {
      clearTimeout(timer);
      outer?.removeEventListener("abort", abort);
    },
  };
}

/** @param {string} path @param {Call} call */
const url = (path, { query }) => `v1/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;

/** @param {Call} call @returns {Texts} */
const headers = ({ token, key, accept }) => ({
  Authorization: `Bearer ${token ?? session.token()}`,
  ...(key && { "Idempotency-Key": key }),
  ...(accept && { Accept: accept }),
});

/** @param {number} status @param {string} body @param {Call} call */
function refusal(status, body, call) {
  if (status === 401 && !call.token && session.token()) session.end("Your token has expired or been revoked.");
  return Problem.read(status, body);
}
