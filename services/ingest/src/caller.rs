//! Who is asking, and what they may do.

use std::sync::Arc;

use ledger::events::{Audit, AuditKind};
use ledger::tickets::{self, Ticket};
use ledger::tokens::{self, Grant};
use ledger::{Entry, targets};
use model::names::shown;
use model::options::Options;
use model::target::{Right, Target};
use model::{Code, Params};
use serde_json::Value;
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use subtle::ConstantTimeEq;

use crate::ask::Ask;
use crate::digest::hex;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::ticket;

/// The admin's client name.
pub const ADMIN: &str = "admin";
/// Lets secret scanners know a token.
pub const TOKEN_PREFIX: &str = "lst_";

#[derive(Clone, Debug)]
pub struct Caller {
    pub client: String,
    is_admin: bool,
    /// Those that it may import into. The admin needs none listed.
    targets: Vec<String>,
    pins: Params,
    /// Of its token. A ticket has that of its maker.
    pub token_hash: Vec<u8>,
    /// It narrows its maker's rights, which still bound it.
    pub ticket: Option<Arc<Ticket>>,
}

impl Caller {
    pub fn is_admin(&self) -> bool {
        self.is_admin && self.ticket.is_none()
    }

    /// Whose its uploads, idempotency keys and downloads are.
    pub fn holder(&self) -> String {
        self.ticket.as_ref().map_or_else(|| self.client.clone(), |ticket| ticket.holder())
    }

    /// Whether it may know of this import.
    pub fn sees(&self, entry: &Entry) -> bool {
        match &self.ticket {
            Some(ticket) => entry.ticket == Some(ticket.id),
            None => self.is_admin || self.client == entry.client,
        }
    }

    /// A token with no target only reads.
    pub fn may_import(&self) -> bool {
        self.is_admin || !self.targets.is_empty()
    }

    pub fn has_target(&self, name: &str) -> bool {
        (self.is_admin || self.targets.iter().any(|target| target == name))
            && self.ticket.as_ref().is_none_or(|ticket| ticket.terms.target == name)
    }

    /// Checks a request against the token alone, so a refusal says nothing of what exists.
    pub fn permit(&self, ask: &Ask) -> Answer<()> {
        self.ticket.iter().try_for_each(|own| ticket::permit(own, ask))?;
        if ask.request.is_direct() && !self.is_admin() {
            let message =
                "Only the admin may import into a table or a schema by its name. Give target instead.";
            return Err(Refusal::new(Code::AdminOnly, message));
        }
        if let Some(name) = ask.target.as_deref().filter(|name| !self.has_target(name)) {
            let message =
                format!("The token is not for target {}. Ask the admin for one that is.", shown(name));
            return Err(Refusal::new(Code::TargetNotAllowed, message));
        }
        let differs = |name: &&String| ask.params.get(*name).is_some_and(|given| *given != self.pins[*name]);
        if let Some(name) = self.pins.keys().find(differs) {
            let message = format!(
                "The token pins param {} to another value. Leave it out, or use another token.",
                shown(name)
            );
            return Err(Refusal::new(Code::ParamPinned, message));
        }
        Ok(())
    }

    /// Checks a request against what its target lets clients choose.
    pub fn permit_for(&self, target: &Target, ask: &Ask) -> Answer<()> {
        let is_barred =
            |name: &&String| Options::PRIVILEGED.contains(&name.as_str()) && !target.allow.contains(name);
        if let Some(name) = ask.request.options.iter().map(|(name, _)| name).find(is_barred)
            && !self.is_admin
        {
            let message = format!(
                "Only the admin may give option {name}. Leave it out, or have it listed in the target's allow."
            );
            return Err(Refusal::new(Code::OptionNotAllowed, message));
        }
        // Otherwise a misspelt pin, or a param renamed since, would let the client choose its tenant.
        let idle = self.pins.keys().find(|name| !target.params.contains(name));
        let free = target.params.iter().find(|param| !self.pins.contains_key(*param));
        if let (Some(idle), Some(free)) = (idle, free) {
            let message = format!(
                "The token pins {}, which the target lacks, and not its param {}. Ask the admin for a token that fits.",
                shown(idle),
                shown(free)
            );
            return Err(Refusal::new(Code::TokenMismatch, message));
        }
        Ok(())
    }

    /// Checks that it may use an import's journal in this way, under the import's target as it is now.
    pub async fn permit_right(
        &self,
        connection: &mut PgConnection,
        entry: &Entry,
        right: Right,
    ) -> Answer<()> {
        if self.is_admin() {
            return Ok(());
        }
        let mut ask = Ask::same_as(entry);
        ask.request.options.clear();
        self.permit(&ask)?;
        let target = match targets::get(connection, &entry.target).await {
            Err(sqlx::Error::Decode(_)) => None,
            stored => stored?.map(|stored| stored.target),
        };
        let word = <&str>::from(right);
        let Some(target) = target.filter(|target| target.allow.iter().any(|allowed| allowed == word)) else {
            let what = match right {
                Right::Changes => "read this import's changes",
                Right::Undo => "undo this import",
            };
            let message = format!(
                "Only the admin may {what}. Ask the admin, or have \"{word}\" listed in the target's allow."
            );
            return Err(Refusal::new(Code::NotAllowed, message));
        };
        // An import from before the target had the param may have written any tenant's rows.
        let is_unscoped = |name: &&String| target.params.contains(name) && !entry.params.contains_key(*name);
        if let Some(name) = self.pins.keys().find(is_unscoped) {
            let message = format!(
                "The token pins param {}, which this import did not have. Ask the admin.",
                shown(name)
            );
            return Err(Refusal::new(Code::ParamPinned, message));
        }
        self.permit_for(&target, &ask)
    }

    /// Sets the pinned values of those params that are wanted.
    pub fn pin(&self, params: &mut Params, is_wanted: impl Fn(&String) -> bool) {
        params.extend(self.pins.clone().into_iter().filter(|(name, _)| is_wanted(name)));
    }

    /// The note of what it did to an import.
    pub fn audit<'a>(&'a self, kind: AuditKind, entry: &'a Entry, detail: Value) -> Audit<'a> {
        let (target, import) = (Some(entry.target.as_str()), Some(entry.id));
        Audit { kind, actor: &self.client, client: &entry.client, target, import, detail }
    }
}

pub fn new_token(prefix: &str) -> String {
    format!("{prefix}{}", hex(&rand::random::<[u8; 32]>()))
}

/// A token is 256 random bits, so a fast hash with no salt is enough.
pub fn token_hash(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

pub fn bearer(authorization: Option<&str>) -> Option<&str> {
    let (scheme, token) = authorization?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

pub fn no_token() -> Refusal {
    Refusal::new(Code::Unauthorized, "Send a token, as in: Authorization: Bearer TOKEN")
}

fn unknown() -> Refusal {
    Refusal::new(Code::Unauthorized, "The token is unknown, expired or revoked. Use another.")
}

impl Ingest {
    /// As [`authenticate`](Self::authenticate), over HTTP, where a ticket will do too.
    pub(crate) async fn authenticate_or_ticket(&self, authorization: Option<&str>) -> Answer<Caller> {
        let Some(token) = bearer(authorization)
            .filter(|token| token.starts_with(ticket::PREFIX) && !self.is_admins(&token_hash(token)))
        else {
            return self.authenticate(authorization).await;
        };
        let found = self.ledger.transact(async |db| tickets::find(db, &token_hash(token)).await).await?;
        let (ticket, maker) = found.ok_or_else(unknown)?;
        Ok(Caller {
            pins: ticket.terms.params.clone(),
            ticket: Some(Arc::new(ticket)),
            ..self.caller_with(&maker).await?
        })
    }

    /// The caller behind an `Authorization` header. Nothing is cached, so a revocation holds at once on every ingest.
    pub(crate) async fn authenticate(&self, authorization: Option<&str>) -> Answer<Caller> {
        let token = bearer(authorization).ok_or_else(no_token)?;
        let hash = token_hash(token);
        if !token.starts_with(TOKEN_PREFIX) && !self.is_admins(&hash) {
            return Err(unknown());
        }
        self.caller_with(&hash).await
    }

    fn is_admins(&self, hash: &[u8]) -> bool {
        hash.ct_eq(&token_hash(&self.admin_token)).into()
    }

    /// The caller whose token has this hash.
    pub(crate) async fn caller_with(&self, hash: &[u8]) -> Answer<Caller> {
        let (token_hash, ticket) = (hash.to_vec(), None);
        if self.is_admins(hash) {
            return Ok(Caller {
                client: ADMIN.into(),
                is_admin: true,
                targets: vec![],
                pins: Params::new(),
                token_hash,
                ticket,
            });
        }
        let grant = self.ledger.transact(async |db| tokens::grant(db, hash).await).await?;
        let Grant { client, targets, params } = grant.ok_or_else(unknown)?;
        Ok(Caller { client, is_admin: false, targets, pins: params, token_hash, ticket })
    }
}
