//! Any bytes after Parquet's first ones.
#![no_main]

libfuzzer_sys::fuzz_target!(init: std::panic::set_hook(Box::new(|_| {})), |rest: &[u8]| {
    // The fuzzer's own hook would abort at a panic of the library's, which the reader catches.
    let file = [b"PAR1\x15", rest].concat();
    longshore_fuzz::check(&file, &longshore_fuzz::orders(), &[("unknown_columns", "ignore")]);
});
