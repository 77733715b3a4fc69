//! From a request to an accepted import: check it, keep its original, then enter it in the ledger.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use futures::Stream;
use ledger::imports::{self, Admission, NewImport};
use ledger::{Entry, Request, targets, uploads};
use lifecycle::failpoint;
use model::message::Signal;
use model::names::{shown, suggestion};
use model::options::{self, Commit, Options};
use model::target::Target;
use model::{ImportId, Params};
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use store::KeepError;
use tables::resolve::{Mistake, resolve};
use uuid::Uuid;

use crate::Ingest;
use crate::refusal::{Answer, Refusal};

/// What a client asks for, however it asks.
#[derive(Clone, Debug, Default)]
pub struct Ask {
    pub client: String,
    /// Or else the request names a table.
    pub target: Option<String>,
    pub request: Request,
    pub params: Params,
    pub filename: Option<String>,
}

/// Checks a request against its target and the catalog. Nothing is written.
pub async fn prepare(connection: &mut PgConnection, ask: Ask) -> Answer<NewImport> {
    let (target, target_version) = find_target(connection, &ask).await?;
    let mut options = Options::default();
    for (name, text) in options::pairs(&target.options).iter().chain(&ask.request.options) {
        options.set(name, text).map_err(|notice| Refusal::of(400, notice))?;
    }
    check_params(&target, &ask.params)?;
    if !target.once.is_empty() {
        options.commit = Some(Commit::Atomic);
    }
    let resolved = resolve(connection, &target, &options, Some(&ask.params)).await?;
    let resolved = resolved.map_err(|mistakes| refuse(&mistakes, target_version.is_some()))?;
    let table = &resolved.plan.root().table.name;
    let name = if target_version.is_some() {
        target.name
    } else {
        Target::inferred(String::new(), &table.name).name
    };
    let once: Vec<_> = target.once.iter().map(|param| resolved.params.get(param)).collect();
    Ok(NewImport {
        id: Uuid::now_v7(),
        lane: options.is_ordered().then(|| digest(&(table, &resolved.params))),
        once_key: (!once.is_empty() && !options.is_dry_run()).then(|| digest(&(&name, once))),
        client: ask.client,
        target: name,
        target_version,
        filename: ask.filename,
        original: None,
        request: ask.request,
        options,
        params: ask.params,
        retry_of: None,
        removal_of: None,
        warnings: resolved.warnings,
        plan: resolved.plan,
    })
}

async fn find_target(connection: &mut PgConnection, ask: &Ask) -> Answer<(Target, Option<i32>)> {
    match (&ask.target, &ask.request.table) {
        (Some(name), None) => {
            stored_target(connection, name).await.map(|stored| (stored.target, Some(stored.version)))
        }
        (None, Some(table)) => Ok((Target::inferred(table.clone(), table), None)),
        _ => Err(Refusal::new(400, "no_target", "Say where the records go: give either target or table.")),
    }
}

pub async fn stored_target(connection: &mut PgConnection, name: &str) -> Answer<targets::Stored> {
    if let Some(stored) = targets::get(connection, name).await? {
        return Ok(stored);
    }
    let message =
        format!("There is no target {}. `longshore target list` shows those there are.", shown(name));
    Err(Refusal::new(404, "unknown_target", message))
}

fn check_params(target: &Target, params: &Params) -> Answer<()> {
    if let Some(name) = params.keys().find(|name| !target.params.contains(name)) {
        let near = suggestion(name, target.params.iter().map(String::as_str));
        return Err(Refusal::new(
            400,
            "unknown_param",
            format!("The target has no param {}.{near}", shown(name)),
        ));
    }
    if let Some(name) = target.params.iter().find(|name| !params.contains_key(*name)) {
        let message = format!("The target needs a value for param {}. Give it as param.{name}.", shown(name));
        return Err(Refusal::new(400, "missing_param", message));
    }
    if params.values().any(|value| value.contains('\0')) {
        return Err(Refusal::new(
            400,
            "invalid_param",
            "A param holds a NUL, which PostgreSQL cannot store. Remove it.",
        ));
    }
    Ok(())
}

fn refuse(mistakes: &[Mistake], is_stored: bool) -> Refusal {
    let detail = mistakes.iter().map(|mistake| mistake.message.as_str()).collect::<Vec<_>>().join("\n");
    match mistakes.first().and_then(|mistake| mistake.path.first()).map(String::as_str) {
        Some("table") if !is_stored => Refusal::new(404, "unknown_table", detail),
        Some("options") => Refusal::new(400, "invalid_option", detail),
        _ if mistakes.iter().all(|mistake| mistake.is_params) => Refusal::new(400, "invalid_param", detail),
        _ => Refusal::new(422, "invalid_target", format!("The target no longer fits the database. {detail}")),
    }
}

/// Short enough to index, whatever it stands for.
pub fn digest(value: &impl serde::Serialize) -> String {
    Sha256::digest(serde_json::to_vec(value).unwrap_or_default())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

pub fn taken(holder: ImportId) -> Refusal {
    let message = format!(
        "This target admits one import for these params, and import {holder} came first. Remove that one."
    );
    Refusal::new(409, "already_imported", message)
}

impl Ingest {
    /// Streams an upload, already noted in the ledger, into the store.
    pub(crate) async fn keep(
        &self,
        upload: Uuid,
        body: impl Stream<Item = io::Result<Bytes>> + Send,
    ) -> Answer<()> {
        let extending = async {
            loop {
                tokio::time::sleep(Duration::from_secs(60)).await;
                if let Ok(mut transaction) = self.ledger.begin().await
                    && uploads::extend(&mut transaction, upload).await.is_ok()
                {
                    let _ = transaction.commit().await;
                }
            }
        };
        let kept = tokio::select! {
            kept = self.store.keep(upload, body, self.limits.upload_bytes, false) => kept,
            never = extending => never,
        };
        failpoint("ingest.after_keep");
        kept.map(drop).map_err(|error| match error {
            KeepError::Body(error) if error.kind() == io::ErrorKind::TimedOut => Refusal::new(
                408,
                "upload_stalled",
                "The upload stopped sending, and nothing was imported. Send it again.",
            ),
            KeepError::Body(_) => Refusal::new(
                400,
                "upload_broken",
                "The upload broke off, and nothing was imported. Send it again.",
            ),
            KeepError::TooLarge => self.too_large(),
            KeepError::Store(error) => error.into(),
        })
    }

    pub(crate) fn too_large(&self) -> Refusal {
        let most = self.limits.upload_bytes;
        Refusal::new(
            413,
            "upload_too_large",
            format!("The file is over {most} bytes. Split it, or raise LONGSHORE_MAX_UPLOAD_BYTES."),
        )
    }

    /// Enters an import whose original is durable. Once this returns, it will end whatever crashes.
    pub(crate) async fn admit(&self, new: &NewImport) -> Answer<Entry> {
        let mut transaction = self.ledger.begin().await?;
        let entry = match imports::accept(&mut transaction, new).await? {
            Admission::Accepted(entry) => *entry,
            Admission::Taken(holder) => return Err(taken(holder)),
        };
        if let Some(upload) = new.original {
            uploads::forget(&mut transaction, upload).await?;
        }
        transaction.commit().await?;
        failpoint("ingest.after_accept");
        tracing::info!(import = %entry.id, target = entry.target, client = entry.client, "accepted");
        self.0.accepted.notify_one();
        self.tell_coordinator(entry.id);
        Ok(entry)
    }

    /// In the background, as a lost signal only delays: the coordinator's safety net finds the import.
    pub(crate) fn tell_coordinator(&self, import: ImportId) {
        let broker = self.broker.clone();
        tokio::spawn(async move { broker.signal(Signal::Worked(import)).await });
    }
}
