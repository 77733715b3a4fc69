//! Following imports as they change. However many follow one import, a single task reads it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ledger::{Entry, fleet, imports};
use model::ImportId;
use sqlx::PgConnection;
use tokio::sync::{Notify, watch};

use crate::Ingest;

pub type Following = watch::Receiver<Arc<Entry>>;

#[derive(Default)]
pub struct Watchers(Mutex<HashMap<ImportId, Feed>>);

#[derive(Clone)]
struct Feed {
    latest: watch::Sender<Arc<Entry>>,
    changed: Arc<Notify>,
}

impl Watchers {
    fn feeds(&self) -> MutexGuard<'_, HashMap<ImportId, Feed>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
    if let Some(entry) = entry.as_mut().filter(|entry| !entry.status.has_ended()) {
        entry.waiting = fleet::alive(connection).await?.obstacle().or(entry.waiting.take());
    }
    Ok(entry)
}

impl Ingest {
    /// This state of an import, and then each later one.
    pub(crate) fn follow(&self, entry: Entry) -> Following {
        let mut feeds = self.0.watchers.feeds();
        if let Some(feed) = feeds.get(&entry.id) {
            feed.offer(entry);
            return feed.latest.subscribe();
        }
        let (id, ended) = (entry.id, entry.status.has_ended());
        let (latest, following) = watch::channel(Arc::new(entry));
        if !ended {
            let feed = Feed { latest, changed: Arc::default() };
            feeds.insert(id, feed.clone());
            tokio::spawn(self.clone().feed(id, feed));
        }
        following
    }

    async fn feed(self, id: ImportId, feed: Feed) {
        loop {
            let reading = async {
                let mut transaction = self.ledger.begin().await?;
                let entry = read(&mut transaction, id).await?;
                transaction.commit().await.map(|()| entry)
            };
            if let Ok(Some(entry)) = reading.await {
                feed.offer(entry);
            }
            if !feed.latest.borrow().status.has_ended() {
                // The timeout is what ends a stream while the broker is down.
                let _ = tokio::time::timeout(self.poll / 2, feed.changed.notified()).await;
            }
            let mut feeds = self.0.watchers.feeds();
            if feed.latest.is_closed() || feed.latest.borrow().status.has_ended() {
                feeds.remove(&id);
                return;
            }
        }
    }

    pub(crate) async fn relay_changes(&self) {
        let (mut changes, mut epochs) = (self.broker.changes(), self.broker.epochs());
        loop {
            tokio::select! {
                delivery = changes.next() => {
                    if let Some(feed) = delivery.message.ok().and_then(|id| self.0.watchers.feeds().get(&id).cloned()) {
                        feed.changed.notify_one();
                    }
                }
                Ok(()) = epochs.changed() => self.0.watchers.feeds().values().for_each(|feed| feed.changed.notify_one()),
            }
        }
    }
}
