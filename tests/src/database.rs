//! A test's own SQL.

use sqlx::{AssertSqlSafe, Connection, PgConnection, Row as _};

use crate::{Stack, block_on, until};

/// Values as PostgreSQL prints them, in UTC.
pub type Row = Vec<Option<String>>;

/// One connection, which can hold a transaction or a lock between calls.
pub struct Session(PgConnection);

impl Session {
    pub fn open(url: &str) -> sqlx::Result<Self> {
        block_on(PgConnection::connect(url)).map(Self)
    }

    pub fn try_sql(&mut self, script: &str) -> sqlx::Result<Vec<Row>> {
        let rows = block_on(sqlx::raw_sql(AssertSqlSafe(script)).fetch_all(&mut self.0))?;
        // The simple protocol sends every type as text.
        rows.iter().map(|row| (0..row.len()).map(|i| row.try_get_unchecked(i)).collect()).collect()
    }

    #[track_caller]
    pub fn sql(&mut self, script: &str) -> Vec<Row> {
        match self.try_sql(script) {
            Ok(rows) => rows,
            Err(error) => panic!("{error}, in: {script}"),
        }
    }
}

/// Holds up the insertion of chosen rows, until it is dropped.
pub struct Gate(Session);

const GATE_LOCK: &str = "7480, 7480";

impl Gate {
    #[track_caller]
    pub fn until_reached(&mut self) {
        let blocked =
            "select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))";
        until("a write reaches the gate", || !self.0.sql(blocked).is_empty());
    }
}

impl Stack {
    pub fn session(&self) -> Session {
        Session::open(self.database_url().as_str()).expect("the test's database takes connections")
    }

    /// Runs one statement or several, on a new connection.
    #[track_caller]
    pub fn sql(&self, script: &str) -> Vec<Row> {
        self.session().sql(script)
    }

    /// Each row as one string, such as `1|Ada|NULL`.
    #[track_caller]
    pub fn rows(&self, query: &str) -> Vec<String> {
        let line =
            |row: &Row| row.iter().map(|v| v.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join("|");
        self.sql(query).iter().map(line).collect()
    }

    /// `source` is whatever may follow `from`.
    #[track_caller]
    pub fn count(&self, source: &str) -> u64 {
        self.rows(&format!("select count(*) from {source}"))[0].parse().expect("a count is a number")
    }

    /// The API tells of some waits at once, but each is timed from when a coordinator notes it.
    #[track_caller]
    pub fn until_wait_is_noted(&self, reason: &str) {
        let waiting = format!("longshore.imports where waiting ->> 'reason' = '{reason}'");
        until("the wait is noted", || self.count(&waiting) == 1);
    }

    /// `condition` is a trigger's, such as `new.id = 21`. A stack has one gate at a time.
    pub fn gate(&self, table: &str, condition: &str) -> Gate {
        let mut session = self.session();
        session.sql(&format!(
            "create or replace function wait_at_gate() returns trigger language plpgsql as
                 $$ begin perform pg_advisory_xact_lock_shared({GATE_LOCK}); return null; end $$;
             create or replace trigger gate after insert on {table}
                 for each row when ({condition}) execute function wait_at_gate();
             select pg_advisory_lock({GATE_LOCK})"
        ));
        Gate(session)
    }
}
