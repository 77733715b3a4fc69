//! The values to suggest for an option, where the file suggests none.

pub fn suggested(option: &str) -> &'static [&'static str] {
    match option {
        "mode" => &["upsert", "insert", "update", "append", "mirror"],
        "commit" => &["chunk", "atomic"],
        "ordered" | "dry_run" | "journal" | "trim" => &["true", "false"],
        "max_rejects" => &["100%", "10%", "1%"],
        "chunk_records" => &["2000", "200", "20"],
        "unknown_columns" | "unknown_files" => &["ignore"],
        "short_rows" => &["absent"],
        "footer_rows" => &["1", "2"],
        "format" => &["csv", "xlsx", "ndjson", "json", "parquet"],
        "encoding" => {
            &["windows-1252", "windows-1250", "windows-1251", "utf-8", "utf-16le", "shift_jis", "gbk"]
        }
        "delimiter" => &["comma", "semicolon", "tab", "bar"],
        "decimal" => &[".", ","],
        "date_order" => &["dmy", "mdy"],
        "years_from" => &["1950", "2000"],
        "timezone" => &["UTC", "Europe/Berlin", "America/New_York"],
        "blank" => &["null", "keep"],
        "currency" => &["$", "€", "£"],
        _ => &[],
    }
}
