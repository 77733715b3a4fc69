//! JSON arrays and lines, into a tree of tables.
#![no_main]

use longshore_fuzz::{TEXT, check, node};
use model::catalog::Kind;
use model::plan::{Node, Plan};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let root = node(&[("id", Kind::Int4), ("tags", Kind::Array(Box::new(TEXT))), ("doc", Kind::Json)]);
    let lines = Node { field: "lines".into(), parent: Some(0), ..node(&[("n", Kind::Int2), ("name", TEXT)]) };
    let format = if file.starts_with(b"[") { "json" } else { "ndjson" };
    check(file, &Plan { nodes: vec![root, lines], ..Plan::default() }, &[("format", format)]);
});
