//! Connections, and the settings that every transaction starts with.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection, PgPool, PgTransaction};
use uuid::Uuid;

use crate::fleet::{self, Fleet, Process};
use crate::owners::Owner;

/// How long a frozen process can hold a transaction, and so its locks.
pub(crate) const LONGEST_SILENCE: Duration = Duration::from_secs(20);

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
    owner: Option<Owner>,
}

impl Ledger {
    /// Connects on first use. `timeout` limits each statement.
    pub fn new(url: &str, name: &str, connections: u32, timeout: Duration) -> sqlx::Result<Self> {
        let options = PgConnectOptions::from_str(url)?
            .application_name(&format!("longshore {name}"))
            // PgBouncer refuses this start-up parameter.
            .extra_float_digits(None)
            .disable_statement_logging();
        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(Duration::from_secs(5))
            .idle_timeout(Duration::from_secs(60))
            .test_before_acquire(false)
            .before_acquire(|connection, about| {
                Box::pin(async move {
                    if about.idle_for > Duration::from_secs(1) {
                        connection.ping().await?;
                    }
                    Ok(true)
                })
            })
            .connect_lazy_with(options);
        Ok(Self { pool, begin: begin(timeout).into(), owner: None })
    }

    /// The same connections, with another limit on each statement.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { begin: begin(timeout).into(), ..self.clone() }
    }

    /// For services that run inside a command, and work on its imports alone.
    pub fn owned_by(self, owner: Owner) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// Whose imports this process works on: `None` in `serve`.
    pub fn owner(&self) -> Option<Uuid> {
        self.owner.map(|owner| owner.id)
    }

    /// The processes that work on the same imports as this one.
    pub async fn fleet(&self, connection: &mut PgConnection) -> sqlx::Result<Fleet> {
        let Some(Owner { consumer_slots, .. }) = self.owner else { return fleet::alive(connection).await };
        Ok(Fleet(vec![Process {
            ingest: true,
            coordinator: true,
            consumer_slots,
            broker_up: true,
            ..Process::default()
        }]))
    }

    pub fn usage(&self) -> Usage {
        let (open, idle) = (self.pool.size(), self.pool.num_idle() as u32);
        Usage { in_use: open.saturating_sub(idle), idle, most: self.pool.options().get_max_connections() }
    }

    /// Says goodbye on every connection, for all clones.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub async fn begin(&self) -> sqlx::Result<PgTransaction<'static>> {
        self.pool.begin_with(AssertSqlSafe(self.begin.clone())).await
    }

    /// Runs `work` in a transaction of its own, which commits unless it fails.
    pub async fn transact<T, E: From<sqlx::Error>>(
        &self,
        work: impl AsyncFnOnce(&mut PgConnection) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut transaction = self.begin().await?;
        let outcome = work(&mut transaction).await?;
        transaction.commit().await?;
        Ok(outcome)
    }

    /// A connection of its own, whose failure says why rather than that the pool timed out.
    pub async fn connect(&self) -> sqlx::Result<PgConnection> {
        self.pool.connect_options().connect().await
    }
}

fn begin(timeout: Duration) -> String {
    let (timeout, silence) = (timeout.as_millis(), LONGEST_SILENCE.as_millis());
    // A wait for a lock ends before the statement's time does, so that it is told apart from slow work.
    // Without sequential scans, a plan cached while a table was empty stays good as the table grows.
    format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SET LOCAL statement_timeout = {timeout}; SET LOCAL lock_timeout = {};
             SET LOCAL idle_in_transaction_session_timeout = {silence}; SET LOCAL tcp_user_timeout = {silence};
             SET LOCAL enable_seqscan = off; SET LOCAL enable_memoize = off; SET LOCAL jit = off;
             SET LOCAL client_min_messages = error",
            timeout.div_ceil(2)
        )
}
