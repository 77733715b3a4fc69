//! Following imports as they change. However many are followed, and by however many, a single task reads them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use broker::Broker;
use ledger::{Entry, Ledger, files, imports};
use lifecycle::causes;
use model::ImportId;
use sqlx::PgConnection;
use tokio::sync::{Notify, watch};
use tokio::time::MissedTickBehavior;

use crate::waits;

/// The longest that a change which no message tells of goes unseen, as while the broker is down.
const SLOWEST_POLL: Duration = Duration::from_secs(1);

/// It closes after the import's end, or if the import is gone.
pub type Following = watch::Receiver<Arc<Entry>>;

#[derive(Default)]
pub struct Watchers {
    feeds: Mutex<HashMap<ImportId, Feed>>,
    some_are_stale: Notify,
}

struct Feed {
    latest: watch::Sender<Arc<Entry>>,
    is_stale: bool,
}

impl Watchers {
    /// This state of an import, and then each later one.
    pub fn follow(&self, entry: Entry) -> Following {
        let mut feeds = self.feeds();
        if let Some(feed) = feeds.get(&entry.id) {
            feed.offer(entry);
            return feed.latest.subscribe();
        }
        let (id, ended) = (entry.id, entry.status.has_ended());
        let (latest, following) = watch::channel(Arc::new(entry));
        if !ended {
            // It may have changed since it was read.
            feeds.insert(id, Feed { latest, is_stale: true });
            self.some_are_stale.notify_one();
        }
        following
    }

    pub async fn relay(&self, ledger: &Ledger, broker: &Broker, poll: Duration) {
        let hear = async {
            let mut changes = broker.changes();
            loop {
                if let Ok(id) = changes.next().await.message {
                    self.mark_stale(id);
                }
            }
        };
        tokio::join!(hear, self.poll_followed(ledger, poll));
    }

    async fn poll_followed(&self, ledger: &Ledger, poll: Duration) {
        let mut ticks = tokio::time::interval((poll / 2).min(SLOWEST_POLL));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let due = tokio::select! {
                _ = ticks.tick() => self.take_due(true),
                () = self.some_are_stale.notified() => self.take_due(false),
            };
            if due.is_empty() {
                continue;
            }
            let reading = async |db: &mut PgConnection| {
                let mut entries = imports::get_readable(db, &due).await?;
                complete(db, &mut entries).await.map(|()| entries)
            };
            match ledger.transact(reading).await {
                Ok(entries) => self.deliver(&due, entries),
                Err(error) => tracing::debug!(error = causes(&error), "followed imports could not be read"),
            }
        }
    }

    fn feeds(&self) -> MutexGuard<'_, HashMap<ImportId, Feed>> {
        self.feeds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn mark_stale(&self, id: ImportId) {
        if let Some(feed) = self.feeds().get_mut(&id) {
            feed.is_stale = true;
            self.some_are_stale.notify_one();
        }
    }

    /// The imports to read now, of those that anyone still follows.
    fn take_due(&self, all: bool) -> Vec<ImportId> {
        let mut feeds = self.feeds();
        feeds.retain(|_, feed| !feed.latest.is_closed());
        let due =
            |(id, feed): (&ImportId, &mut Feed)| (std::mem::take(&mut feed.is_stale) || all).then_some(*id);
        feeds.iter_mut().filter_map(due).collect()
    }

    fn deliver(&self, due: &[ImportId], entries: Vec<Entry>) {
        let mut entries: HashMap<_, _> = entries.into_iter().map(|entry| (entry.id, entry)).collect();
        let mut feeds = self.feeds();
        for id in due {
            let entry = entries.remove(id);
            let is_over = entry.as_ref().is_none_or(|entry| entry.status.has_ended());
            if let (Some(feed), Some(entry)) = (feeds.get(id), entry) {
                feed.offer(entry);
            }
            if is_over {
                feeds.remove(id);
            }
        }
    }
}

impl Feed {
    /// Never goes back to an older revision.
    fn offer(&self, entry: Entry) {
        self.latest.send_if_modified(|latest| {
            let is_news = entry.revision > latest.revision
                || entry.revision == latest.revision && entry.waiting != latest.waiting;
            if is_news {
                *latest = Arc::new(entry);
            }
            is_news
        });
    }
}

/// Reads an import. If it is open and a service is missing, that is what it waits for.
pub async fn read(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Option<Entry>> {
    let mut entry = imports::get(connection, id).await?;
    complete(connection, entry.as_mut_slice()).await?;
    Ok(entry)
}

async fn complete(connection: &mut PgConnection, entries: &mut [Entry]) -> sqlx::Result<()> {
    for entry in entries.iter_mut() {
        files::attach(connection, entry).await?;
    }
    waits::explain(connection, entries).await
}
