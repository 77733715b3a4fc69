//! Who has begun a piece of work and not finished it. A consumer that dies leaves its row behind.

use model::ImportId;
use sqlx::PgConnection;
use uuid::Uuid;

pub struct Attempt {
    pub import: ImportId,
    /// Names the piece of work within its import.
    pub work: String,
    pub consumer: Uuid,
}

impl Attempt {
    /// How many other consumers have begun this work and not finished it.
    pub async fn unfinished(&self, connection: &mut PgConnection) -> sqlx::Result<usize> {
        let sql = "select from longshore.attempts where import_id = $1 and work = $2 and consumer <> $3";
        self.run(connection, sql).await
    }

    pub async fn begin(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        let sql = "insert into longshore.attempts select id, $2, $3 from longshore.imports
                   where id = $1 and finished_at is null on conflict do nothing";
        self.run(connection, sql).await.map(drop)
    }

    /// This consumer leaves the work undone, of its own accord.
    pub async fn withdraw(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        let sql = "delete from longshore.attempts where import_id = $1 and work = $2 and consumer = $3";
        self.run(connection, sql).await.map(drop)
    }

    /// The work has been survived, so it is cleared of every earlier death.
    pub async fn finish(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        let query = sqlx::query("delete from longshore.attempts where import_id = $1 and work = $2");
        query.bind(self.import).bind(&self.work).execute(connection).await.map(drop)
    }

    async fn run(&self, connection: &mut PgConnection, sql: &'static str) -> sqlx::Result<usize> {
        let query = sqlx::query(sql).bind(self.import).bind(&self.work).bind(self.consumer);
        Ok(query.fetch_all(connection).await?.len())
    }
}
