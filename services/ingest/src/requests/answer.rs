//! Telling a request's sender what became of it.

use broker::{BrokerError, Request};
use ledger::Entry;
use ledger::outbox;
use lifecycle::{causes, failpoint};
use model::Code;
use model::outbox::OutboxMessage;
use model::problem::Problem;

use super::body;
use crate::caller::TOKEN_PREFIX;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

/// Anything shorter is no secret, and hiding it would only garble the request.
const SHORTEST_SECRET: usize = 8;
const TOKEN_DIGITS: usize = 64;
/// Each secret costs a pass over the body.
const MOST_MARKS: usize = 32;

/// Why a request has been neither imported, parked nor refused. It stays where it is, to be tried again.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    #[error(transparent)]
    Passing(Problem),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    Broker(#[from] BrokerError),
}

/// Here an upload that breaks off is the inbox's fault, not the client's. So is a 500 the operator's to put right.
/// A full line of parked requests is not waited out, though its sender may try again.
pub fn is_passing(refusal: &Refusal) -> bool {
    refusal.is_passing() && !refusal.is(Code::TooManyParked)
        || refusal.0.status == 500
        || refusal.is(Code::UploadBroken)
        || refusal.is(Code::UploadStalled)
}

/// Once this succeeds, the reply has been sent or is owed by the ledger.
pub async fn conclude(ingest: &Ingest, request: &Request, outcome: Answer<Entry>) -> Result<(), Setback> {
    let reply_to = body::reply_to(request, &ingest.broker).ok().flatten();
    let message = match (outcome, reply_to) {
        (Ok(_), None) => None,
        (Ok(entry), Some(to)) => {
            ingest.ledger.transact(async |db| outbox::reply_at_end(db, entry.id, &to).await).await?
        }
        (Err(refusal), _) if is_passing(&refusal) => return Err(Setback::Passing(refusal.0)),
        (Err(Refusal(problem)), to) => {
            let secrets = Secrets::of(request);
            let problem = Problem { detail: secrets.hide_in_text(&problem.detail), ..problem };
            refuse(ingest, &secrets.hide_in_request(request), &problem).await?;
            to.map(|to| outbox::problem(to, &problem)).transpose()?
        }
    };
    match message {
        Some(message) => send(ingest, &message).await,
        None => Ok(()),
    }
}

async fn refuse(ingest: &Ingest, request: &Request, problem: &Problem) -> Result<(), Setback> {
    let (message_id, code) = (&request.message_id, problem.code.as_str());
    match ingest.broker.refuse(request, problem, ingest.refused).await {
        Ok(()) => tracing::info!(message_id, code, "refused a request"),
        // Waiting for room would hold up every other request.
        Err(error @ (BrokerError::Full | BrokerError::Refused | BrokerError::NodeDown)) => tracing::warn!(
            message_id,
            code,
            reason = problem.detail,
            cause = causes(&error),
            "refused a request, and the queue of refused requests takes no more"
        ),
        Err(error) => return Err(error.into()),
    }
    failpoint("request.after_refuse");
    Ok(())
}

/// At once if the broker takes it, and otherwise through the outbox.
async fn send(ingest: &Ingest, message: &OutboxMessage) -> Result<(), Setback> {
    if ingest.broker.publish(message).await.is_ok() {
        return Ok(());
    }
    match ingest.ledger.transact(async |db| outbox::post(db, message).await).await.map_err(Refusal::from) {
        Err(refusal) if is_passing(&refusal) => return Err(Setback::Passing(refusal.0)),
        Err(Refusal(problem)) => {
            tracing::warn!(code = problem.code.as_str(), "a reply can be neither sent nor kept")
        }
        Ok(()) => {}
    }
    Ok(())
}

/// The tokens that a request shows. One that was refused may well have its token in the wrong place.
struct Secrets<'a>(Vec<&'a [u8]>);

impl<'a> Secrets<'a> {
    fn of(request: &'a Request) -> Self {
        let in_header = request.authorization.as_deref().and_then(|value| value.split_whitespace().last());
        let after = |(mark, least): (&'static str, usize)| {
            let word = move |at: usize| {
                let rest = &request.body[at + mark.len()..];
                rest.split(|byte| !byte.is_ascii_graphic() || b"\"'\\".contains(byte)).next()
            };
            let marks = memchr::memmem::find_iter(&request.body, mark).take(MOST_MARKS);
            marks.filter_map(word).filter(move |word| word.len() >= least)
        };
        let in_body =
            [("Bearer ", SHORTEST_SECRET), (TOKEN_PREFIX, TOKEN_DIGITS)].into_iter().flat_map(after);
        let all = in_header.map(str::as_bytes).into_iter().chain(in_body);
        Self(all.filter(|secret| secret.len() >= SHORTEST_SECRET).collect())
    }

    fn hide(&self, bytes: &[u8]) -> Vec<u8> {
        let mut hidden = bytes.to_vec();
        for secret in &self.0 {
            memchr::memmem::find_iter(bytes, secret).for_each(|at| hidden[at..at + secret.len()].fill(b'*'));
        }
        hidden
    }

    fn hide_in_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.hide(text.as_bytes())).into_owned()
    }

    fn hide_in_request(&self, request: &Request) -> Request {
        let hide = |text: &Option<String>| text.as_deref().map(|text| self.hide_in_text(text));
        Request {
            authorization: None,
            message_id: hide(&request.message_id),
            correlation_id: hide(&request.correlation_id),
            reply_to: hide(&request.reply_to),
            not_text: None,
            body: self.hide(&request.body),
        }
    }
}
