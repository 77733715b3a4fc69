//! One table, written in many dialects, gives one result.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use crate::packing::gzip;
use crate::support::{Reading, parts, seeded};

const WORDS: &[&str] =
    &["a", "Zoë", "€", " ", ",", ";", "\t", "|", "\"", "\n", "\r\n", "id", "name", "sep=;"];
const TITLES: &[&str] =
    &["Parts", "Name", "Stock, spring; 2024|draft", "\"Best parts", "5\" nails", "qty", ""];

#[derive(Clone, Debug)]
struct Dialect {
    delimiter: char,
    ending: &'static str,
    encoding: &'static str,
    titles: Vec<&'static str>,
    hint: bool,
    padded_titles: bool,
    quote_all: bool,
    padding: &'static str,
    empty_rows: bool,
    spare: (usize, bool),
    tail: &'static str,
    gzip_members: usize,
}

prop_compose! {
    fn dialect()(
        delimiter in select(&[',', ';', '\t', '|'][..]),
        ending in select(&["\n", "\r\n", "\r"][..]),
        encoding in select(&["plain", "marked", "le", "be", "windows-1252"][..]),
        titles in vec(select(TITLES), 0..4),
        (hint, padded_titles, quote_all, empty_rows) in any::<(bool, bool, bool, bool)>(),
        padding in select(&["", " ", "  "][..]),
        spare in (0..3usize, any::<bool>()),
        tail in select(&["", "\n", "\r\n\r\n", "\r\n\u{1a}"][..]),
        gzip_members in 0..3usize,
    ) -> Dialect {
        Dialect {
            delimiter, ending, encoding, titles, hint, padded_titles, quote_all, padding, empty_rows, spare, tail,
            gzip_members,
        }
    }
}

type Part = (Option<String>, Option<i32>);

impl Dialect {
    fn field(&self, value: Option<&str>, is_text: bool) -> String {
        let (Some(value), pad) = (value, self.padding) else { return String::new() };
        if self.quote_all || value.is_empty() || value.contains([self.delimiter, '"', '\n']) {
            format!("{pad}\"{}\"{pad}", value.replace('"', "\"\""))
        } else if is_text {
            value.to_owned()
        } else {
            format!("{pad}{value}{pad}")
        }
    }

    /// The text, and the line of each record.
    fn write(&self, table: &[Part]) -> (String, Vec<u64>) {
        let mark = self.delimiter.to_string();
        let mut rows = Vec::from_iter(self.hint.then(|| format!("sep={mark}")));
        let title_padding = mark.repeat(2 * usize::from(self.padded_titles));
        rows.extend(self.titles.iter().map(|title| format!("{title}{title_padding}")));
        let spare = mark.repeat(self.spare.0);
        let header = ["ID", "Name", "qty"].map(|name| self.field(Some(name), false)).join(&mark);
        rows.push(header + if self.spare.1 { &spare } else { "" });
        let mut lines = Vec::new();
        for (id, (name, qty)) in table.iter().enumerate() {
            rows.extend(self.empty_rows.then(|| mark.repeat(id % 4)));
            lines.push(rows.iter().map(|row| 1 + row.matches('\n').count() as u64).sum::<u64>() + 1);
            let fields = [
                self.field(Some(&id.to_string()), false),
                self.field(name.as_deref(), true),
                self.field(qty.map(|qty| qty.to_string()).as_deref(), false),
            ];
            rows.push(fields.join(&mark) + &spare);
        }
        (rows.join(self.ending) + self.tail, lines)
    }

    fn save(&self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        let bytes = match self.encoding {
            "plain" => text.into(),
            "marked" => marked.into_bytes(),
            "le" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "be" => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => encoding_rs::WINDOWS_1252.encode(text).0.into_owned(),
        };
        match self.gzip_members {
            0 => bytes,
            members => bytes.chunks(bytes.len().div_ceil(members)).flat_map(gzip).collect(),
        }
    }
}

fn table() -> impl Strategy<Value = Vec<Part>> {
    let name = vec(select(WORDS), 0..5).prop_map(|words| words.concat());
    vec((option::of(name), option::of(-999..999)), 1..7)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_dialect_gives_the_same_rows(table in table(), dialect in dialect(), records in 1..5u32) {
        let mut reading = Reading::new(parts()).with("chunk_records", &records.to_string());
        if dialect.encoding == "windows-1252" {
            reading = reading.with("encoding", "latin1");
        }
        let (text, lines) = dialect.write(&table);
        let read = reading.read(dialect.save(&text));
        let expected = table.iter().enumerate().map(|(id, (name, qty))| {
            let qty = qty.map_or("NULL".to_owned(), |qty| qty.to_string());
            format!("{id}|{}|{qty}", name.as_deref().unwrap_or("NULL"))
        });
        prop_assert_eq!(&read.rows[0], &expected.collect::<Vec<_>>(), "{:?}", text);
        prop_assert_eq!(read.lines(), lines, "{:?}", text);
    }
}
