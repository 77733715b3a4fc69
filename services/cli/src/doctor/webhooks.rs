//! Whether the webhooks' receivers take their events.

use ledger::webhooks::{self, Standing, Webhook};

use super::connection::{Asked, Database};
use super::finding::{Check, Code, Finding, Fix};

pub async fn check(database: &mut Database) -> Asked<Vec<Finding>> {
    let all =
        database.ask(Check::Webhooks, async |connection| webhooks::list(connection, None).await).await?;
    Ok(Check::Webhooks.or_ok(all.iter().filter_map(failing).collect(), "No delivery is failing."))
}

fn failing(Webhook { name, standing, .. }: &Webhook) -> Option<Finding> {
    let Standing { failing, given_up, last_error, .. } = standing;
    let why = last_error.as_ref().map(|error| format!(" {error}")).unwrap_or_default();
    let message = format!(
        "Webhook {name} has deliveries that fail: {failing} to be tried again, and {given_up} given up.{why}"
    );
    let fix = Fix::shell(
        "Mend its receiver, and resend those that were given up",
        [format!("longshore webhook deliveries {name}")],
    );
    (failing + given_up > 0).then(|| Check::Webhooks.warning(Code::WebhookFailing, message, fix))
}
