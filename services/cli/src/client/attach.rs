//! A file and its attachments as one multipart body.

use std::io;
use std::path::PathBuf;

use futures::{TryStreamExt, stream};
use reqwest::Body;
use reqwest::multipart::{Form, Part};
use tokio_util::io::{ReaderStream, StreamReader};

use super::failure::Failure;
use super::input::InputFile;

const BUFFER: usize = 1 << 16;

/// Each part is named after its file.
pub async fn with_attachments(file: InputFile, paths: &[PathBuf]) -> Result<InputFile, Failure> {
    if paths.is_empty() {
        return Ok(file);
    }
    let content = Body::wrap_stream(ReaderStream::with_capacity(file.reader, BUFFER));
    let mut form = Form::new().percent_encode_noop().part("file", Part::stream(content));
    for path in paths {
        let InputFile { name, filename, .. } = InputFile::open(path).await?;
        let Some(filename) = filename.filter(|filename| !filename.contains(['\r', '\n', '\\'])) else {
            let source =
                io::Error::other("An attachment needs a name with no line break or backslash. Rename it.");
            return Err(Failure::Input { name, source });
        };
        // Opened again when its turn comes: there may be more attachments than file descriptors.
        let opened = stream::once(tokio::fs::File::open(path.clone()));
        let content = opened.map_ok(|file| ReaderStream::with_capacity(file, BUFFER)).try_flatten();
        form = form.part(filename.replace('"', "\\\""), Part::stream(Body::wrap_stream(content)));
    }
    Ok(InputFile {
        name: format!("{} or an attachment", file.name),
        filename: file.filename,
        length: None,
        content_type: format!("multipart/form-data; boundary={}", form.boundary()),
        reader: Box::new(StreamReader::new(Box::pin(form.into_stream().map_err(io::Error::other)))),
    })
}
