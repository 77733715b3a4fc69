//! A folder, or several paths, as one zip that is made while it is sent.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use model::names::shown;
use model::set::names::is_hidden;
use tokio::sync::mpsc;
use tokio_util::io::StreamReader;
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::failure::Failure;
use super::input::InputFile;

const BUFFER: usize = 1 << 20;

/// One file as it is, and all else as a zip.
pub async fn open(paths: &[PathBuf]) -> Result<InputFile, Failure> {
    let (name, filename) = match paths {
        [only] if !only.is_dir() => return InputFile::open(only).await,
        [folder] => (shown(&folder.to_string_lossy()), format!("{}.zip", last_part(folder))),
        _ => ("one of the files".to_owned(), "files.zip".to_owned()),
    };
    let (entries, (sender, mut receiver)) = (list(paths)?, mpsc::channel(1));
    std::thread::spawn(move || {
        // The error breaks the upload off, so a part of the files is never taken for all.
        if let Err(error) = write(&entries, BufWriter::with_capacity(BUFFER, Pieces(sender.clone()))) {
            _ = sender.blocking_send(Err(error));
        }
    });
    let reader =
        Box::new(StreamReader::new(futures::stream::poll_fn(move |context| receiver.poll_recv(context))));
    Ok(InputFile {
        name,
        filename: Some(filename),
        length: None,
        content_type: "application/zip".into(),
        reader,
    })
}

/// Each file's name in the zip, and its path. The same files always give the same zip, as an idempotency key needs.
fn list(paths: &[PathBuf]) -> Result<Vec<(String, PathBuf)>, Failure> {
    let mut entries = Vec::new();
    for path in paths {
        let unreadable = |source| Failure::Input { name: shown(&path.to_string_lossy()), source };
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for found in
            walk.filter_entry(|found| found.depth() == 0 || !is_hidden(&found.file_name().to_string_lossy()))
        {
            let found = found.map_err(|error| unreadable(error.into()))?;
            let inside = found.path().strip_prefix(path).unwrap_or(found.path()).to_string_lossy();
            let name = match found.depth() {
                _ if found.file_type().is_dir() => continue,
                0 => last_part(path),
                _ if paths.len() == 1 => inside.into_owned(),
                _ => format!("{}/{inside}", last_part(path)),
            };
            entries.push((name, found.into_path()));
        }
    }
    tell_apart(&mut entries)?;
    Ok(entries)
}

/// Files of one name get their folders' names too.
fn tell_apart(entries: &mut [(String, PathBuf)]) -> Result<(), Failure> {
    let (mut counts, mut taken) = (HashMap::<_, usize>::new(), HashMap::new());
    entries.iter().for_each(|(name, _)| *counts.entry(name.clone()).or_default() += 1);
    for (name, path) in entries {
        if counts[name] > 1 {
            *name = format!("{}/{name}", last_part(&path.with_file_name(".")));
        }
        if let Some(other) = taken.insert(name.clone(), path.clone()) {
            let [one, other] = [&other, &*path].map(|path| shown(&path.to_string_lossy()));
            return Err(Failure::Usage(format!(
                "{one} and {other} would have one name in the set. Leave one out, or rename it."
            )));
        }
    }
    Ok(())
}

/// Without the dots at its start, for which a set would pass over a path that was asked for.
fn last_part(path: &Path) -> String {
    let named = path
        .file_name()
        .map(ToOwned::to_owned)
        .or_else(|| Some(path.canonicalize().ok()?.file_name()?.to_owned()));
    named.unwrap_or_default().to_string_lossy().trim_start_matches('.').to_owned()
}

fn write(entries: &[(String, PathBuf)], out: impl Write) -> io::Result<()> {
    let mut zip = ZipWriter::new_stream(out);
    for (name, path) in entries {
        let named = |error: io::Error| {
            io::Error::new(error.kind(), format!("{}: {error}", shown(&path.to_string_lossy())))
        };
        let mut file = File::open(path).map_err(named)?;
        let about = file.metadata()?;
        let is_large = !about.is_file() || about.len() >= u64::from(u32::MAX);
        zip.start_file(
            name,
            SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored).large_file(is_large),
        )?;
        io::copy(&mut io::BufReader::with_capacity(BUFFER, &mut file), &mut zip).map_err(named)?;
    }
    zip.finish()?.flush()
}

struct Pieces(mpsc::Sender<io::Result<Bytes>>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // With nobody reading, the command is about to end and say why.
        _ = self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes)));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
