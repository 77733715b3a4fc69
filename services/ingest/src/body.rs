//! Request bodies that stall, or that a refusal leaves unread.

use std::error::Error;
use std::io;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use model::Code;

use crate::refusal::{Answer, Refusal};

const LONGEST_DRAIN: Duration = Duration::from_secs(5);

pub type Pieces = BoxStream<'static, io::Result<Bytes>>;

/// Many clients read no answer until they have sent everything, and would see only a reset connection.
struct DrainOnDrop(Option<BodyDataStream>);

impl Drop for DrainOnDrop {
    fn drop(&mut self) {
        if let Some(mut rest) = self.0.take().filter(|rest| !rest.is_end_stream()) {
            tokio::spawn(tokio::time::timeout(LONGEST_DRAIN, async move {
                while let Some(Ok(_)) = rest.next().await {}
            }));
        }
    }
}

/// The same body, but it fails after sending nothing for `stall`, and is read away if it is dropped.
pub fn patient(body: Body, stall: Duration) -> Body {
    Body::from_stream(futures::stream::try_unfold(
        DrainOnDrop(Some(body.into_data_stream())),
        move |mut body| async move {
            let Some(stream) = &mut body.0 else { return Ok(None) };
            let next = tokio::time::timeout(stall, stream.try_next()).await?.map_err(io::Error::other)?;
            io::Result::Ok(next.map(|bytes| (bytes, body)))
        },
    ))
}

/// A body's bytes. A stall keeps its kind, however many layers have wrapped it.
pub fn bytes(body: Body) -> Pieces {
    let with_kind = |error: axum::Error| {
        let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
        let kind = causes.find_map(|cause| cause.downcast_ref().map(io::Error::kind));
        io::Error::new(kind.unwrap_or(io::ErrorKind::Other), error)
    };
    body.into_data_stream().map_err(with_kind).boxed()
}

/// A body that is small enough to hold in memory.
pub async fn read_all(body: Body, most: usize) -> Answer<Bytes> {
    let refusal = || {
        Refusal::new(Code::BodyTooLarge, format!("The body broke off, or is over the limit of {most} bytes."))
    };
    axum::body::to_bytes(body, most).await.map_err(|_| refusal())
}
