//! Encodings and gzip.

use std::io::{Cursor, ErrorKind, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use longshore_records::{ReadError, detect};
use model::limits::Limits;
use model::options::{Format, Options};

use crate::support::{Reading, parts};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn an_encoding_is_named_or_marked_and_never_guessed() {
    let with = |label| Reading::new(parts()).with("encoding", label);
    assert_eq!(with("sjis").read(b"id|name\n1|\x83\x7c\n").rows[0], ["1|ポ|-"]);
    assert_eq!(with("latin1").read("\u{feff}id,name\n1,ë\n").rows[0], ["1|ë|-"]);
    with("sjis").fails(b"id,name\n1,a\n2,\x83\n", &["Line 3", "Shift_JIS", "encoding"]);
    let unmarked = utf16("{\"id\":1,\"name\":\"ë\"}");
    Reading::new(parts()).fails(&unmarked, &["encoding=utf-16le"]);
    assert_eq!(with("utf-16le").read(&unmarked).rows[0], ["1|ë|-"]);
    Reading::new(parts()).fails([utf16("\u{feff}id\n1\n"), vec![b'2']].concat(), &["Line 3", "UTF-16LE"]);
    assert!(Options::default().set("encoding", "ansi").unwrap_err().message.contains("windows-1252"));
}

#[test]
fn a_character_may_straddle_blocks() {
    for lead in ["", "x"] {
        let name = lead.to_owned() + &"😀".repeat(40_000);
        let read = Reading::new(parts()).read(utf16(&format!("\u{feff}id,name\n1,{name}")));
        assert!(read.rows[0] == [format!("1|{name}|-")]);
    }
}

#[test]
fn gzip_cut_off_anywhere_fails() {
    let packed = gzip(b"id,name\n1,a\n2,b\n");
    for length in 2..packed.len() {
        Reading::new(parts()).fails(&packed[..length], &["cut off"]);
    }
    Reading::new(parts()).fails(gzip(&packed), &["twice"]);
}

#[test]
fn the_name_inside_gz_hints_at_the_format() {
    let (input, mut options) = (Box::new(Cursor::new(gzip(b"[1]"))), Options::default());
    detect(input, Some("A.JSON.GZ"), &parts(), &mut options, &Limits::default()).unwrap();
    assert_eq!(options.format, Some(Format::Json));
}

#[test]
fn a_store_that_fails_under_gzip_is_not_the_files_fault() {
    struct Down;
    impl Read for Down {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(ErrorKind::UnexpectedEof.into())
        }
    }
    for length in [4, 14] {
        let input = Box::new(Cursor::new(gzip(b"id\n1\n2\n3\n")).take(length).chain(Down));
        let result = detect(input, None, &parts(), &mut Options::default(), &Limits::default());
        assert!(matches!(result, Err(ReadError::Io(_))), "{result:?}");
    }
}

#[test]
fn a_bomb_of_good_records_is_refused_from_its_first_records() {
    let records = format!("1,{}\n", "x".repeat(1000)).repeat(500);
    let bomb = Cursor::new([gzip(b"id,name\n"), gzip(records.as_bytes()).repeat(1000)].concat());
    let limits = Limits { compression_ratio: 20, ..Limits::default() };
    let result = detect(Box::new(bomb), None, &parts(), &mut Options::default(), &limits);
    assert!(result.unwrap_err().to_string().contains("LONGSHORE_MAX_COMPRESSION_RATIO"));
}

#[test]
fn a_small_file_may_compress_well() {
    let file = format!("id,name\n1,a\n{}", ",\n".repeat(100_000));
    assert_eq!(Reading::new(parts()).read(gzip(file.as_bytes())).lines(), [2]);
    let limits = Limits { decompressed_bytes: 100_000, ..Limits::default() };
    Reading { limits, ..Reading::new(parts()) }.fails(gzip(file.as_bytes()), &["MAX_DECOMPRESSED_BYTES"]);
}
