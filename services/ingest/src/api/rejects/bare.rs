//! The rejects of an import with no file to cut their records from, such as an undo.

use axum::body::Body;
use futures::{StreamExt, stream};
use ledger::rejects;
use model::ImportId;
use model::reject::Reject;

use super::reader::PAGE;
use crate::refusal::Answer;
use crate::state::Ingest;

pub struct Bare {
    pub ingest: Ingest,
    pub import: ImportId,
    /// The index of the last that was given.
    pub after: u64,
    pub left: u64,
}

impl Bare {
    pub async fn body(mut self, header: String, write: fn(&Reject) -> String) -> Answer<Body> {
        // Read before answering, while a failure can still be told as a problem.
        let first = header + &self.next(write).await?;
        let rest = stream::try_unfold(self, move |mut bare| async move {
            let text = bare.next(write).await?;
            Ok::<_, sqlx::Error>((!text.is_empty()).then_some((text, bare)))
        });
        Ok(Body::from_stream(stream::iter([Ok(first)]).chain(rest)))
    }

    async fn next(&mut self, write: fn(&Reject) -> String) -> sqlx::Result<String> {
        let (import, after, most) = (self.import, self.after, self.left.min(PAGE));
        let page = self
            .ingest
            .ledger
            .transact(async |db| rejects::page(db, import, None, after, most).await)
            .await?;
        self.left -= page.len() as u64;
        self.after = page.last().map_or(after, |last| last.index);
        Ok(page.iter().map(write).collect())
    }
}
