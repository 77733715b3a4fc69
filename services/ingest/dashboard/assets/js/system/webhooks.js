// How each webhook's deliveries fare.

import { h } from "../core/dom.js";
import { span } from "../core/format.js";
import { cell } from "../import/counts.js";
import { card, table } from "../parts/layout.js";
import { notice } from "../parts/notice.js";

/** @param {Webhook[]} all */
export const failingWebhooks = (all) =>
  all
    .filter(({ failing, given_up: givenUp }) => failing + givenUp > 0)
    .map(({ name, last_error: error }) =>
      notice(
        "danger",
        { key: name, role: "alert" },
        `Webhook ${name} is failing`,
        h("p", {}, error, " See: ", h("code", {}, `longshore webhook deliveries ${name}`)),
      ),
    );

/** @param {Webhook[]} all */
export function webhooks(all) {
  const rows = all.map((own) => [
    own.name,
    ...[own.pending, own.failing, own.given_up].map(cell),
    span(1000 * own.lag_seconds),
  ]);
  return (
    all.length > 0 &&
    card("webhooks", "Webhooks", null, table(["Webhook", "Pending", "Failing", "Given up", "Behind"], rows))
  );
}
