//! Opening a file and cutting it, off the async threads.

use std::io;
use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use model::chunk::Chunk;
use model::layout::Layout;
use model::limits::Limits;
use model::options::Options;
use model::{Code, Notice};
use records::{Contents, Cutter, Input, ReadError};
use store::Store;
use uuid::Uuid;

use super::error::CutError;

pub type Chunks = BoxStream<'static, Result<Chunk, ReadError>>;

/// A file that can be read from its start any number of times.
#[derive(Clone)]
pub enum Source {
    Original(Store, Uuid),
    /// At this place among a set's files.
    InSet(Arc<Contents>, usize),
}

impl Source {
    pub async fn open(&self) -> Result<Input, CutError> {
        match self.clone() {
            Self::Original(store, original) => Ok(store.reader(original).await?),
            Self::InSet(contents, place) => Ok(blocking(move || contents.file(place)).await?),
        }
    }

    pub fn open_blocking(&self) -> io::Result<Input> {
        match self {
            Self::Original(store, original) => {
                tokio::runtime::Handle::current().block_on(store.reader(*original)).map_err(io::Error::other)
            }
            Self::InSet(contents, place) => contents.file(*place).map_err(io::Error::other),
        }
    }

    /// The sheet that it is, if it is one of a set.
    pub fn sheet(&self) -> Option<String> {
        if let Self::InSet(contents, place) = self { contents.sheet(*place) } else { None }
    }
}

/// A file's chunks. Each is cut only when it is asked for.
pub fn chunks(
    open: impl FnOnce() -> Result<Input, ReadError> + Send + 'static,
    layout: Layout,
    options: Options,
    limits: Limits,
) -> impl Stream<Item = Result<Chunk, ReadError>> {
    let opening = futures::stream::once(blocking(move || Cutter::new(open()?, &layout, &options, &limits)));
    opening.flat_map(|cutter| {
        futures::stream::try_unfold(cutter, |cutter| {
            blocking(|| {
                let mut cutter = cutter?;
                Ok(cutter.next().transpose()?.map(|chunk| (chunk, Ok(cutter))))
            })
        })
    })
}

/// A panic fails the one import, not the process.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ReadError> + Send + 'static,
) -> Result<T, ReadError> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|panic| {
        Notice::new(Code::Internal, format!("Reading the file failed: {panic}. Please report this."))
            .caused_by(panic)
    })?
}
