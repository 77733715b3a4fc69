//! Any bytes as a zip, or as whatever else they start like, such as zstd.
#![no_main]

use std::io::{Cursor, Read};

use model::limits::Limits;
use records::Contents;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    longshore_fuzz::check(file, &longshore_fuzz::orders(), &[]);
    let Ok(contents) = Contents::open(Box::new(Cursor::new(file.to_vec())), None, &Limits::default()) else { return };
    for input in (0..contents.names.len()).filter_map(|place| contents.file(place).ok()) {
        _ = std::io::copy(&mut input.take(1 << 20), &mut std::io::sink());
    }
});
