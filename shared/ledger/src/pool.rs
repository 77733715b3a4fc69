//! Connections, and the settings that every transaction starts with.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::pool::{PoolConnection, PoolConnectionMetadata};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, PgPool, Postgres};
use tokio::sync::watch;
use uuid::Uuid;

use crate::deadline::unless_silent;
use crate::owner::Owner;

/// How long a frozen process can hold a transaction, and so its locks.
pub(crate) const LONGEST_SILENCE: Duration = Duration::from_secs(20);
/// How long after a statement's timeout the server's word of it may come.
const GRACE: Duration = Duration::from_secs(5);
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(3);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// When a connection last went silent. Those that were open by then have most likely done the same.
type LastSilence = watch::Sender<Option<Instant>>;

/// A pool's connections.
pub struct Usage {
    pub in_use: u32,
    pub idle: u32,
    pub most: u32,
}

#[derive(Clone)]
pub struct Ledger {
    pool: PgPool,
    begin: Arc<str>,
    /// How long a transaction may hear nothing.
    deadline: Duration,
    last_silence: LastSilence,
    pub owner: Owner,
    /// Of a command, which sends no heartbeat to tell of them.
    pub(crate) consumer_slots: u32,
}

impl Ledger {
    /// Connects on first use. `timeout` limits each statement.
    pub fn new(options: PgConnectOptions, name: &str, connections: u32, timeout: Duration) -> Self {
        let options = options
            .application_name(&format!("longshore {name}"))
            // PgBouncer refuses this start-up parameter.
            .extra_float_digits(None)
            .disable_statement_logging();
        let last_silence = LastSilence::default();
        let shared = last_silence.clone();
        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .idle_timeout(Duration::from_secs(60))
            .test_before_acquire(false)
            .before_acquire(move |connection, about| Box::pin(is_usable(connection, about, shared.clone())))
            .connect_lazy_with(options);
        Self {
            pool,
            begin: begin(timeout).into(),
            deadline: timeout + GRACE,
            last_silence,
            owner: Owner::Servers,
            consumer_slots: 0,
        }
    }

    /// The same connections, with another limit on each statement.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { begin: begin(timeout).into(), deadline: timeout + GRACE, ..self.clone() }
    }

    /// For services that run inside a command, and work on its imports alone.
    pub fn of_command(self, id: Uuid, consumer_slots: u32) -> Self {
        Self { owner: Owner::Command(id), consumer_slots, ..self }
    }

    pub fn usage(&self) -> Usage {
        let (open, idle) = (self.pool.size(), self.pool.num_idle() as u32);
        Usage { in_use: open.saturating_sub(idle), idle, most: self.pool.options().get_max_connections() }
    }

    /// Says goodbye on every connection, for all clones.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Runs `work` in a transaction of its own, which commits unless it fails.
    pub async fn transact<T, E: From<sqlx::Error>>(
        &self,
        work: impl AsyncFnOnce(&mut PgConnection) -> Result<T, E>,
    ) -> Result<T, E> {
        // Boxed, as is the work below: nearly every future of the services holds several of these.
        let mut borrowed = Borrowed { connection: Box::pin(self.acquire()).await?, patience: self.deadline };
        let working = async {
            let mut transaction = borrowed.connection.begin_with(AssertSqlSafe(self.begin.clone())).await?;
            let outcome = work(&mut transaction).await?;
            transaction.commit().await?;
            Ok(outcome)
        };
        unless_silent(self.deadline, Box::pin(working)).await.inspect_err(|_| {
            borrowed.patience = Duration::ZERO;
            self.last_silence.send_replace(Some(Instant::now()));
        })?
    }

    async fn acquire(&self) -> sqlx::Result<PoolConnection<Postgres>> {
        match self.pool.acquire().await {
            // The pool tries a server that is down or full until its time is up, and does not say so.
            Err(late @ sqlx::Error::PoolTimedOut) if self.usage().in_use < self.usage().most => {
                let trying = tokio::time::timeout(Duration::from_secs(1), self.connect());
                Err(trying.await.ok().and_then(Result::err).unwrap_or(late))
            }
            acquired => acquired,
        }
    }

    /// A connection of its own, outside the pool.
    pub async fn connect(&self) -> sqlx::Result<PgConnection> {
        unless_silent(CONNECT_TIMEOUT.max(self.deadline), self.pool.connect_options().connect()).await?
    }
}

/// A connection that is out of the pool.
struct Borrowed {
    connection: PoolConnection<Postgres>,
    patience: Duration,
}

impl Drop for Borrowed {
    /// The pool pings what comes back, and would keep a silent connection's place for ever.
    fn drop(&mut self) {
        let (patience, returning) = (self.patience, self.connection.return_to_pool());
        tokio::spawn(async move { tokio::time::timeout(patience, returning).await });
    }
}

async fn is_usable(
    connection: &mut PgConnection,
    about: PoolConnectionMetadata,
    last_silence: LastSilence,
) -> sqlx::Result<bool> {
    if last_silence.borrow().is_some_and(|silence| about.age > silence.elapsed()) {
        return Ok(false);
    }
    if about.idle_for > Duration::from_secs(1) {
        let pinged = unless_silent(PING_TIMEOUT, connection.ping()).await;
        pinged.inspect_err(|_| _ = last_silence.send_replace(Some(Instant::now())))??;
    }
    Ok(true)
}

/// Starts a transaction that the server ends if this process freezes, and never for its age alone.
pub(crate) fn begin_unlimited() -> String {
    let silence = LONGEST_SILENCE.as_millis();
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL idle_in_transaction_session_timeout = {silence}; SET LOCAL tcp_user_timeout = {silence};
         SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0'"
    )
}

fn begin(timeout: Duration) -> String {
    let timeout = timeout.as_millis();
    // A wait for a lock ends before the statement's time does, so that it is told apart from slow work.
    // Without sequential scans, a plan cached while a table was empty stays good as the table grows.
    format!(
        "{}; SET LOCAL statement_timeout = {timeout}; SET LOCAL lock_timeout = {};
         SET LOCAL enable_seqscan = off; SET LOCAL enable_memoize = off; SET LOCAL jit = off;
         SET LOCAL client_min_messages = error",
        begin_unlimited(),
        timeout.div_ceil(2)
    )
}
