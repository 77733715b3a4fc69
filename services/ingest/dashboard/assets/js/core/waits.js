// The reasons for which an import waits.

/** What it waits for, and what would shorten the wait. @type {Record<string, string[] | undefined>} */
const WAITS = {
  no_consumer: ["for a consumer", "Keep at least one consumer running."],
  no_coordinator: ["for a coordinator", "Keep at least one coordinator running."],
  no_connection: ["for a connection", "Close idle sessions, or let PostgreSQL take more connections."],
  broker_down: ["for RabbitMQ", "Look at the broker's log, and the network to it."],
  earlier_import: ["for an earlier import", "Imports into one table take turns, unless they have ordered=false."],
  consumers_busy: ["for a free consumer", "Add consumers, or raise their concurrency."],
  lock: ["for a lock", "Another transaction held the table or its rows."],
  retry: ["to try again", "A passing fault held it up: see the consumers' logs."],
  paused: ["to be resumed", "Someone paused it."],
  max_rate: ["to keep to its rate", "Raise its max_rate, or leave that out."],
  replica_lag: ["for a replica", "A replica fell behind. A max_rate spreads the writes out."],
  throttled: ["for the throttle", "The operator's throttle query held it back."],
};

/** The reasons that someone asked for, and that are no fault of the system's. */
export const DELIBERATE = ["paused", "max_rate", "replica_lag", "throttled"];

/** @param {string} reason */
export function waitOf(reason) {
  const [object, advice] = WAITS[reason] ?? [`(${reason})`, ""];
  return { label: `Waiting ${object}`, advice };
}
