//! Letting an import in: once for each idempotency key, and within its client's limit.

pub mod follow_up;
mod hold;
pub mod intake;
pub mod members;
pub mod repeats;
pub mod resolving;
pub mod set;
pub mod upload;

use ledger::admission::{self, Admission, NewImport};
use ledger::claims::{self, First, KeyUse};
use ledger::uploads::HeldUpload;
use ledger::{Entry, imports, parts, uploads};
use lifecycle::failpoint;
use model::kind::Task;
use model::message::Signal;
use model::{Code, ImportId};
use sqlx::PgConnection;
use uuid::Uuid;

use self::hold::{Hold, renewing};
use self::upload::Upload;
use crate::ask::Ask;
use crate::caller::Caller;
use crate::digest::digest;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::ticket;

pub struct Submitted {
    pub entry: Entry,
    /// An earlier request with the same key made the import.
    pub is_repeat: bool,
}

/// What is decided before an upload is read.
enum Course {
    New(Box<NewImport>),
    Repeat(Box<First>),
}

/// A key as the ledger holds it: one client's is never another's.
pub fn scoped(caller: &Caller, key: Option<String>) -> Option<String> {
    key.map(|key| digest(&(caller.holder(), key)))
}

/// The import that a key stands for, if any does.
pub async fn first_under(connection: &mut PgConnection, key: Option<&str>) -> Answer<Option<Box<First>>> {
    match claims::key_use(connection, key).await? {
        KeyUse::Free => Ok(None),
        KeyUse::Accepted(first) => Ok(Some(first)),
        KeyUse::Uploading => Err(Refusal::new(
            Code::StillUploading,
            "A request with this idempotency key is still uploading. Ask again shortly.",
        )),
    }
}

pub fn unknown_upload() -> Refusal {
    Refusal::new(Code::UnknownUpload, "There is no such upload, or it has expired. Upload the file again.")
}

pub fn key_reused() -> Refusal {
    let message =
        "This idempotency key was used with another body, or other options, params or meta. Use a new key.";
    Refusal::new(Code::IdempotencyKeyReused, message)
}

pub fn repeat(first: First, fingerprint: Option<&str>) -> Answer<Submitted> {
    if Some(first.fingerprint.as_str()) != fingerprint {
        return Err(key_reused());
    }
    Ok(Submitted { entry: first.entry, is_repeat: true })
}

/// The same for two requests that differ only in the order of their options, or in leaving out a pinned param.
fn fingerprint(ask: &Ask, params: &model::Params, sha256: Option<[u8; 32]>) -> Option<String> {
    let mut options: Vec<_> = ask.request.options.iter().collect();
    options.sort();
    let asked = (&ask.target, &ask.request.table, &ask.filename, options, params, sha256?);
    // Stored fingerprints have none of these.
    Some(match (&ask.request.schema, ask.repair_of, &ask.request.meta) {
        (None, None, meta) if meta.is_empty() => digest(&asked),
        added => digest(&(added, &asked)),
    })
}

fn taken(caller: &Caller, holder: &Entry) -> Refusal {
    let first = if caller.sees(holder) {
        format!("import {} came first. Undo or remove that one", holder.id)
    } else {
        "one that you may not read came first. Ask the admin to undo or remove it".to_owned()
    };
    Refusal::new(
        Code::AlreadyImported,
        format!("This target admits one import for these params, and {first}."),
    )
}

impl Ingest {
    /// Whatever can be refused without the upload is refused before it is read.
    pub(crate) async fn submit(
        &self,
        caller: &Caller,
        mut ask: Ask,
        key: Option<String>,
        upload: Upload,
    ) -> Answer<Submitted> {
        caller.permit(&ask)?;
        let original = Uuid::now_v7();
        let beginning = self.ledger.transact(async |db| {
            let course = self.course(db, caller, &ask, original, scoped(caller, key)).await?;
            uploads::begin(db, original, self.ledger.owner).await?;
            Ok::<_, Refusal>(course)
        });
        let course = beginning.await?;

        let submitted = match course {
            Course::Repeat(first) => {
                let kept = self.keep(original, upload, true).await?;
                // The first says which pins apply, as the target may have changed.
                caller.pin(&mut ask.params, |name| first.entry.params.contains_key(name));
                repeat(*first, fingerprint(&ask, &ask.params, kept.sha256).as_deref())
            }
            Course::New(mut new) => {
                let (ledger, id) = (self.ledger.clone(), new.id);
                // Admission releases the claim itself. If this fails, it lapses.
                let claim = Hold::new(async move {
                    let _ = ledger.transact(async |db| claims::release(db, id).await).await;
                });
                // If it lapses, admission still lets only one request with the key in.
                let renew = || self.ledger.transact(async move |db| claims::renew(db, id).await);
                let keeping = self.keep(original, upload, new.idempotency_key.is_some());
                let kept = match renewing(keeping, claims::LEASE / 4, renew).await {
                    Ok(kept) => kept,
                    Err(refusal) => return claim.end(Err(refusal)).await,
                };
                new.bytes = kept.bytes;
                new.fingerprint = fingerprint(&ask, &new.params, kept.sha256);
                new.filename = new.filename.or(kept.filename);
                claim.end(self.admit(caller, &new, None).await).await
            }
        };
        // After a fault of the database the import may exist after all, so the purge decides.
        if submitted.as_ref().map_or_else(|refusal| refusal.0.status < 500, |submitted| submitted.is_repeat) {
            self.discard(original).await;
        }
        submitted
    }

    /// Keeps a file for its client to preview and import.
    pub(crate) async fn hold_upload(
        &self,
        caller: &Caller,
        filename: Option<String>,
        upload: Upload,
    ) -> Answer<HeldUpload> {
        let id = Uuid::now_v7();
        self.ledger.transact(async |db| uploads::begin(db, id, self.ledger.owner).await).await?;
        let kept = self.keep(id, upload, false).await?;
        let filename = filename.or(kept.filename);
        let file = (id, filename.as_deref(), kept.bytes);
        Ok(self
            .ledger
            .transact(async |db| uploads::hold(db, &caller.holder(), file, self.most_uploads(caller)).await)
            .await?)
    }

    pub(crate) fn most_uploads(&self, caller: &Caller) -> u32 {
        if caller.ticket.is_some() { ticket::MOST_OPEN } else { self.max_open_imports }
    }

    /// Imports a file that [`hold_upload`](Self::hold_upload) has kept.
    pub(crate) async fn submit_held(
        &self,
        caller: &Caller,
        mut ask: Ask,
        key: Option<String>,
        original: Uuid,
    ) -> Answer<Submitted> {
        caller.permit(&ask)?;
        let key = scoped(caller, key);
        let fingerprint =
            key.is_some().then(|| digest(&(original, ask.query(), &ask.filename, ask.repair_of)));
        if let Some(first) = self.ledger.transact(async |db| first_under(db, key.as_deref()).await).await? {
            return repeat(*first, fingerprint.as_deref());
        }
        let preparing = self.ledger.transact(async |db| {
            let held = uploads::held(db, &caller.holder(), original).await?.ok_or_else(unknown_upload)?;
            ask.filename = ask.filename.take().or(held.filename);
            let new = intake::prepare(db, caller, ask, Task::Load { original }).await?;
            Answer::Ok(NewImport {
                bytes: held.bytes,
                is_of_held_upload: true,
                idempotency_key: key,
                fingerprint,
                ..new
            })
        });
        self.admit(caller, &preparing.await?, None).await
    }

    async fn course(
        &self,
        connection: &mut PgConnection,
        caller: &Caller,
        ask: &Ask,
        original: Uuid,
        key: Option<String>,
    ) -> Answer<Course> {
        // Before all else: a repeat is answered whatever has changed since.
        if let Some(first) = first_under(connection, key.as_deref()).await? {
            return Ok(Course::Repeat(first));
        }
        let new = intake::prepare(connection, caller, ask.clone(), Task::Load { original }).await?;
        let new = NewImport { idempotency_key: key, ..new };
        if let Some(first) = self.find_room(connection, caller, &new).await? {
            return Ok(Course::Repeat(first));
        }
        if let Some(holder) = admission::once_holder(connection, &new).await? {
            return Err(taken(caller, &holder));
        }
        claims::take(connection, new.id, &caller.holder(), new.idempotency_key.as_deref()).await?;
        Ok(Course::New(Box::new(new)))
    }

    /// Gives the import that has the key, or else makes sure that the client may have one more.
    /// Either holds until the transaction ends.
    async fn find_room(
        &self,
        connection: &mut PgConnection,
        caller: &Caller,
        new: &NewImport,
    ) -> Answer<Option<Box<First>>> {
        claims::lock(connection, &new.client, new.idempotency_key.as_deref()).await?;
        claims::release(connection, new.id).await?;
        let first = first_under(connection, new.idempotency_key.as_deref()).await?;
        if let Some(own) = caller.ticket.as_ref().filter(|_| first.is_none()) {
            ticket::ensure_unspent(connection, own, new).await?;
        }
        let most = self.max_open_imports;
        if first.is_none() && claims::open(connection, &new.client).await? >= i64::from(most) {
            let message = format!(
                "The client is at its limit of {most} open imports. Wait for one to end, or raise LONGSHORE_MAX_OPEN_IMPORTS."
            );
            return Err(Refusal::new(Code::TooManyImports, message));
        }
        Ok(first)
    }

    /// Enters an import whose original is durable. Once this returns, it will end whatever crashes.
    pub(crate) async fn admit(
        &self,
        caller: &Caller,
        new: &NewImport,
        audit: Option<ledger::events::Audit<'_>>,
    ) -> Answer<Submitted> {
        let submitted = self.ledger.transact(async |db| self.enter(db, caller, new, audit).await).await?;
        if submitted.is_repeat {
            return Ok(submitted);
        }
        let entry = &submitted.entry;
        failpoint("ingest.after_accept");
        tracing::Span::current().record("import", tracing::field::display(entry.id));
        tracing::info!(import = %entry.id, target_name = entry.target, client = entry.client, "accepted");
        self.accepted.notify_one();
        self.tell_coordinator(entry.id);
        Ok(submitted)
    }

    async fn enter(
        &self,
        connection: &mut PgConnection,
        caller: &Caller,
        new: &NewImport,
        audit: Option<ledger::events::Audit<'_>>,
    ) -> Answer<Submitted> {
        // Again, as the claim may have lapsed.
        if let Some(first) = self.find_room(connection, caller, new).await? {
            return repeat(*first, new.fingerprint.as_deref());
        }
        // Under the client's lock, so that two retries at once see each other.
        repeats::ensure_harmless(connection, new).await?;
        if let Some(upload) = new.task.original().filter(|_| new.is_of_held_upload) {
            // Again, under the lock that keeps it from being purged in the meantime.
            uploads::held(connection, &caller.holder(), upload).await?.ok_or_else(unknown_upload)?;
        }
        if let Some(undone) = new.task.undo_of() {
            // Again, under the lock that keeps its journal from being purged or erased in the meantime.
            follow_up::undoable(imports::lock(connection, undone).await?)?;
        }
        let entry = match admission::accept(connection, new, self.ledger.owner).await? {
            Admission::Accepted(entry) => *entry,
            Admission::Taken(holder) => return Err(taken(caller, &holder)),
        };
        if let Some(upload) = new.task.original() {
            uploads::forget(connection, upload).await?;
        }
        if let Some(audit) = audit {
            ledger::events::record(connection, audit).await?;
        }
        Ok(Submitted { entry, is_repeat: false })
    }

    /// Deletes an upload that no import needs. If that fails, the purge does it later.
    async fn discard(&self, upload: Uuid) {
        if self.store.delete(upload).await.is_ok() {
            let forgetting = self.ledger.transact(async |db| {
                parts::forget(db, upload).await?;
                uploads::forget(db, upload).await
            });
            let _ = forgetting.await;
        }
    }

    /// In the background, as a lost signal only delays: the coordinator's safety net finds the import.
    pub(crate) fn tell_coordinator(&self, import: ImportId) {
        let broker = self.broker.clone();
        tokio::spawn(async move { broker.signal(Signal::Worked(import)).await });
    }
}
