//! One attempt at a delivery, signed as Standard Webhooks specifies.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use ledger::webhooks::deliveries::{Delivery, Outcome};
use lifecycle::{causes, failpoint};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};
use sha2::Sha256;

pub const TIMEOUT: Duration = Duration::from_secs(15);
/// The seconds before each retry. They come to over a day.
const RETRIES: [u32; 13] = [1, 4, 15, 60, 300, 900, 1800, 3600, 7200, 14_400, 18_000, 21_600, 21_600];

/// A client for HTTP and one for HTTPS, each made when first needed: a system may have no root certificates.
#[derive(Clone, Default)]
pub struct Sender(Arc<[OnceLock<Client>; 2]>);

impl Sender {
    pub async fn attempt(self, delivery: Delivery) -> Outcome {
        let (started, answer) = (Instant::now(), self.send(&delivery).await);
        failpoint("webhook.after_send");
        let status = answer.as_ref().ok().map(StatusCode::as_u16);
        let error = match answer {
            Ok(status) if status.is_success() => None,
            Ok(status) if status.is_redirection() => {
                Some(format!("It answered {status}, and redirects are not followed."))
            }
            Ok(status) => Some(format!("It answered {status}.")),
            Err(error) if error.is_timeout() => {
                Some(format!("It did not answer within {} s.", TIMEOUT.as_secs()))
            }
            // A URL may hold a secret.
            Err(error) => Some(format!("It could not be reached: {}.", causes(&error.without_url()))),
        };
        let retry = error
            .as_ref()
            .and(usize::try_from(delivery.attempts - 1).ok())
            .and_then(|made| RETRIES.get(made));
        if let Some(error) = &error {
            tracing::warn!(
                webhook = delivery.webhook,
                event = delivery.event_id,
                error,
                will_retry = retry.is_some(),
                "could not deliver"
            );
        }
        Outcome {
            delivery: delivery.id,
            attempt: delivery.attempts,
            status,
            error,
            duration_ms: started.elapsed().as_millis().try_into().unwrap_or(u32::MAX),
            retry_seconds: retry.map(|&seconds| f64::from(seconds) * rand::random_range(1.0..1.1)),
        }
    }

    async fn send(
        &self,
        Delivery { url, secrets, event_id, body, .. }: &Delivery,
    ) -> reqwest::Result<StatusCode> {
        let time = jiff::Timestamp::now().as_second();
        let signed = format!("{event_id}.{time}.{body}");
        let signatures: Vec<_> = secrets.iter().filter_map(|secret| signature(secret, &signed)).collect();
        let request =
            self.client(url.starts_with("https:"))?.post(url).header(CONTENT_TYPE, "application/json");
        let request = request.header("webhook-id", event_id).header("webhook-timestamp", time);
        Ok(request
            .header("webhook-signature", signatures.join(" "))
            .body(body.clone())
            .send()
            .await?
            .status())
    }

    fn client(&self, is_secure: bool) -> reqwest::Result<&Client> {
        let slot = &self.0[usize::from(is_secure)];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let builder = Client::builder()
            .user_agent(concat!("longshore/", env!("CARGO_PKG_VERSION")))
            .redirect(Policy::none())
            .timeout(TIMEOUT);
        let client = if is_secure { builder } else { builder.no_proxy().tls_certs_only([]) }.build()?;
        Ok(slot.get_or_init(|| client))
    }
}

fn signature(secret: &[u8], signed: &str) -> Option<String> {
    let mac = Hmac::<Sha256>::new_from_slice(secret).ok()?.chain_update(signed);
    Some(format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_retry_comes_after_a_day() {
        assert!(super::RETRIES.iter().sum::<u32>() > 24 * 3600);
    }
}
