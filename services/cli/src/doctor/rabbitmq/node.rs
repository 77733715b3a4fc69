//! What one node says to a visit, and what to do about it.

use std::ops::RangeInclusive;
use std::time::Duration;

use broker::probe::{Probe, Trouble};
use lifecycle::causes;
use tokio::time::timeout;
use url::Url;

use crate::doctor::finding::{Check, Code, Finding, Fix, no_answer};
use crate::doctor::quote::{pattern, word};

pub const VARIABLE: &str = "LONGSHORE_AMQP_URL";
const VERSIONS: RangeInclusive<(u32, u32)> = (3, 10)..=(4, u32::MAX);
pub const ON_HOST: &str = "On the broker's host";

pub struct Node<'a> {
    pub probe: Probe,
    /// With `PASSWORD` for its password.
    pub url: &'a Url,
    /// The whole setting, likewise.
    pub urls: &'a [Url],
    pub prefix: &'a str,
}

pub struct Visit {
    pub version: Option<String>,
    pub findings: Vec<Finding>,
}

fn unsupported(version: &str, url: &Url) -> Option<Finding> {
    let mut numbers = version.split('.').map(str::parse::<u32>);
    let number = (numbers.next()?.ok()?, numbers.next()?.ok()?);
    let mut url = url.clone();
    let _ = url.set_host(Some("HOST"));
    let fix = Fix::setting("Upgrade whichever is older, or use another broker", VARIABLE, url.as_str());
    let message = format!("This release is for RabbitMQ 3.10 to 4.x, not {version}.");
    (!VERSIONS.contains(&number))
        .then(|| Check::Broker.broken_if(number < *VERSIONS.start(), Code::UnsupportedVersion, message, fix))
}

impl Node<'_> {
    /// Fails with the cause if the node is out of reach.
    pub async fn visit(&self, patience: Duration) -> Result<Visit, String> {
        let (version, troubles) =
            tokio::join!(timeout(patience, self.probe.version()), timeout(patience, self.probe.troubles()));
        let (version, mut troubles) = (version.ok().flatten(), troubles.map_err(|_| no_answer(patience))?);
        if let Some(Trouble::Unreachable(error)) = troubles.first() {
            return Err(causes(error));
        }
        // One fix mends all of a kind, bar mismatches.
        let mut seen = Vec::new();
        troubles.retain(|trouble| {
            let is_new = !seen.contains(&std::mem::discriminant(trouble));
            seen.push(std::mem::discriminant(trouble));
            is_new || matches!(trouble, Trouble::Mismatch { .. })
        });
        let mut findings: Vec<_> = troubles.into_iter().map(|trouble| self.judge(trouble)).collect();
        findings.extend(version.as_deref().and_then(|version| unsupported(version, self.url)));
        Ok(Visit { version, findings })
    }

    /// The setting, with `url` for this node's.
    fn set_to(&self, how: &str, url: &Url) -> Fix {
        let urls = self.urls.iter().map(|old| if old == self.url { url.as_str() } else { old.as_str() });
        Fix::setting(how, VARIABLE, &urls.collect::<Vec<_>>().join(","))
    }

    pub fn unreachable(&self, cause: &str, is_broken: bool) -> Finding {
        let message = format!("RabbitMQ at {} is out of reach: {cause}.", self.probe.node());
        let how = "Start it, or correct the host, the port or the TLS settings";
        Check::Broker.broken_if(is_broken, Code::Unreachable, message, self.set_to(how, self.url))
    }

    /// To configure, to write and to read. Queues are written to through the default exchange.
    fn permit(&self) -> String {
        let own = format!(r"^{}\.", pattern(self.prefix));
        let patterns = [word(&own), word(&format!(r"{own}|^amq\.default$")), word(&own)].join(" ");
        let (host, user) = (word(self.probe.virtual_host()), word(self.probe.user()));
        format!("rabbitmqctl set_permissions -p {host} {user} {patterns}")
    }

    fn judge(&self, trouble: Trouble) -> Finding {
        let (user, virtual_host) = (self.probe.user(), self.probe.virtual_host());
        let host = word(virtual_host);
        let (code, message, fix) = match trouble {
            Trouble::Unreachable(error) => return self.unreachable(&causes(&error), true),
            Trouble::Login => (
                Code::LoginRefused,
                format!("RabbitMQ refused the login of {user}."),
                self.set_to("Give the right user and password", self.url),
            ),
            Trouble::NoVirtualHost if virtual_host.is_empty() => {
                let mut url = self.url.clone();
                url.set_path("%2f");
                let message = "The URL ends in a bare /, which names no virtual host.".to_owned();
                (Code::NoVirtualHost, message, self.set_to("Name yours, or the default one", &url))
            }
            Trouble::NoVirtualHost => (
                Code::NoVirtualHost,
                format!("There is no virtual host \"{virtual_host}\". The default one is written /%2f."),
                Fix::shell(
                    "Correct the URL, or on the broker's host",
                    [format!("rabbitmqctl add_vhost {host}"), self.permit()],
                ),
            ),
            Trouble::Forbidden(said) => (
                Code::MissingPermission,
                format!("RabbitMQ said: {said}."),
                Fix::shell(format!("{ON_HOST}; it replaces the user's permissions there"), [self.permit()]),
            ),
            Trouble::Limit(said) => (
                Code::BrokerLimit,
                format!("RabbitMQ said: {said}."),
                Fix::shell(
                    "Each process opens four connections, and an ingest five. On the broker's host, raise the limit or lift it",
                    [
                        format!("rabbitmqctl clear_vhost_limits -p {host}"),
                        format!("rabbitmqctl clear_user_limits {} all", word(user)),
                    ],
                ),
            ),
            Trouble::Mismatch { name, is_queue, difference } => (
                Code::DeclaredOtherwise,
                format!("{name} exists, but not as Longshore declares it. RabbitMQ said: {difference}."),
                match is_queue {
                    true => Fix::shell(
                        "Choose another LONGSHORE_AMQP_PREFIX, or on the broker's host delete it, with its messages",
                        [format!("rabbitmqctl delete_queue -p {host} {}", word(&name))],
                    ),
                    false => Fix::setting(
                        "Delete that exchange, or give every process another prefix",
                        "LONGSHORE_AMQP_PREFIX",
                        &format!("{}2", self.prefix),
                    ),
                },
            ),
            Trouble::Alarm(reason) => {
                let (resource, command) = match reason.contains("disk") {
                    true => ("disk space", "rabbitmqctl set_disk_free_limit 50MB"),
                    false => ("memory", "rabbitmqctl set_vm_memory_high_watermark 0.6"),
                };
                let how =
                    format!("{ON_HOST}, free or add {resource}; if its limit is stricter than this, ease it");
                let message = format!("An alarm blocks publishing: the broker is {reason}.");
                (Code::Alarm, message, Fix::shell(how, [command]))
            }
        };
        Check::Broker.broken(code, message, fix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        let url = Url::parse("amqp://mq").unwrap();
        let verdicts = ["3.9.29", "3.10.0", "4.12.1", "5.0.0"]
            .map(|version| Some(unsupported(version, &url)?.is_broken()));
        assert_eq!(verdicts, [Some(true), None, None, Some(false)]);
    }
}
