//! A file named on the command line, or stdin for `-`.

use std::io::{self, ErrorKind};
use std::path::Path;

use model::names::shown;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::failure::Failure;

const PLAIN: &str = "application/octet-stream";

pub struct InputFile {
    /// For messages.
    pub name: String,
    pub filename: Option<String>,
    /// Unknown for a pipe.
    pub length: Option<u64>,
    pub content_type: String,
    pub reader: Box<dyn AsyncRead + Send + Unpin>,
}

impl InputFile {
    pub async fn open(path: &Path) -> Result<Self, Failure> {
        if path == Path::new("-") {
            let reader = Box::new(tokio::io::stdin());
            let (name, content_type) = ("stdin".into(), PLAIN.into());
            return Ok(Self { name, filename: None, length: None, content_type, reader });
        }
        let name = shown(&path.to_string_lossy());
        let unreadable = |source| Failure::Input { name: name.clone(), source };
        let file = tokio::fs::File::open(path).await.map_err(unreadable)?;
        let metadata = file.metadata().await.map_err(unreadable)?;
        if metadata.is_dir() {
            let cause = io::Error::new(
                ErrorKind::IsADirectory,
                "It is a directory. Name a file, or import it as a set.",
            );
            return Err(unreadable(cause));
        }
        let filename = path.file_name().map(|name| name.to_string_lossy().into_owned());
        let length = metadata.is_file().then_some(metadata.len());
        Ok(Self { name, filename, length, content_type: PLAIN.into(), reader: Box::new(file) })
    }

    /// Up to `most` bytes from the start.
    pub async fn head(self, most: u64) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        let read = self.reader.take(most).read_to_end(&mut bytes).await;
        read.map(|_| bytes).map_err(|source| Failure::Input { name: self.name, source })
    }
}
