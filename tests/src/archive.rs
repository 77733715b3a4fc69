//! Zips, made and read.

use std::io::{Cursor, Write, read_to_string};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

pub fn zip(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name.as_ref(), SimpleFileOptions::default()).expect("the name is new");
        archive.write_all(content.as_ref()).expect("the file is written");
    }
    archive.finish().expect("the directory is written").into_inner()
}

/// Each file's name and text.
pub fn unzip(bytes: &[u8]) -> Vec<(String, String)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).expect("it is a zip");
    let count = archive.len();
    let entry = |place| {
        let file = archive.by_index(place).expect("the file opens");
        (file.name().expect("it has a name").into_owned(), read_to_string(file).expect("it is text"))
    };
    (0..count).map(entry).collect()
}
