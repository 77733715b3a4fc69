//! Any bytes as a file: formats, encodings, gzip, dialects, headers and rows.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    longshore_fuzz::check(file, &longshore_fuzz::orders(), &[("unknown_columns", "ignore")]);
});
