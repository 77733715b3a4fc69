use std::io::Read;

use longshore_records::{ReadError, detect};
use model::limits::{CHUNK_BYTES, Limits};
use model::options::Options;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::nested::{flat_workouts, workouts};
use crate::support::{Reading, parts, seeded};

fn jumble(tokens: &'static [&'static str]) -> impl Strategy<Value = String> {
    vec(select(tokens), 0..60).prop_map(|tokens| tokens.concat())
}

const CSV: &[&str] = &["1", "2", "é", ",", ",", "\"", "\"x,\"", "\n", "\n", "\r", "\r\n", "1,a,2\n"];
const JSON: &[&str] = &[
    "{\"id\":\"a\"}\n",
    "{\"id\":\"b\",\"exercises\":[",
    "{\"name\":\"x\",\"sets\":[{\"reps\":1}]}",
    "]}\n",
    "]}\r\n",
    ",",
    "null",
    "\n",
    "\u{1e}",
];

fn by_csv_core(mut input: &[u8]) -> Vec<Vec<String>> {
    let (mut reader, mut buffer) = (csv_core::Reader::new(), [0; 1024]);
    let (mut rows, mut row, mut field) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let (result, read, written) = reader.read_field(input, &mut buffer);
        input = &input[read..];
        field.extend_from_slice(&buffer[..written]);
        match result {
            csv_core::ReadFieldResult::Field { record_end } => {
                row.push(String::from_utf8(std::mem::take(&mut field)).unwrap());
                if record_end {
                    rows.push(std::mem::take(&mut row));
                }
            }
            csv_core::ReadFieldResult::End => return rows,
            _ => {}
        }
    }
}

fn reads_alike(reading: Reading, file: &str, chunk_records: u32, read_size: usize) {
    let uncut = reading.attempt(file.as_bytes()).map(|(outcome, _)| outcome);
    let cut = Reading { read_size, ..reading }.with("chunk_records", &chunk_records.to_string());
    assert_eq!(uncut, cut.attempt(file.as_bytes()).map(|(outcome, _)| outcome));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn rows_and_fields_are_those_of_csv_core(body in jumble(CSV)) {
        let file = format!("id,name,qty\n{body}");
        let ends_in_quotes = by_csv_core(format!("{file}\nend").as_bytes()).last().unwrap() != &["end"];
        let reading = Reading::new(parts()).with("chunk_records", "2");
        if ends_in_quotes {
            reading.fails(&file, &["never closed"]);
            return Ok(());
        }
        let mut expected = by_csv_core(file.as_bytes()).split_off(1);
        expected.retain(|row| row.iter().any(|field| !field.is_empty()));
        let fields = |record: &String| -> Vec<String> {
            let values = match serde_json::from_str(record).unwrap() {
                serde_json::Value::Object(object) => object.into_iter().map(|(_, value)| value).collect(),
                array => array.as_array().unwrap().clone(),
            };
            values.iter().map(|value| value.as_str().unwrap_or_default().to_owned()).collect()
        };
        let mut found: Vec<_> = reading.read(&file).records.iter().map(fields).collect();
        // Spare delimiters are no fields of a record.
        for row in found.iter_mut().chain(&mut expected) {
            while row.len() > 3 && row.pop_if(|field| field.is_empty()).is_some() {}
        }
        // Where text follows a closing quote, csv_core drops quotes. Here the field stays as it is written.
        for (ours, theirs) in found.iter_mut().flatten().zip(expected.iter().flatten()) {
            if ours.starts_with('"') && file.contains(&*ours) && ours.replace('"', "") == theirs.replace('"', "") {
                ours.clone_from(theirs);
            }
        }
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn csv_reads_alike_however_it_is_cut(body in jumble(CSV), records in 1..4u32, size in 1..9usize) {
        reads_alike(Reading::new(parts()), &format!("id,name,qty\n{body}"), records, size);
        reads_alike(Reading::new(flat_workouts()), &format!("Exercise,Date,Reps\n{body}"), records, size);
    }

    #[test]
    fn ndjson_reads_alike_however_it_is_cut(body in jumble(JSON), records in 1..4u32, size in 1..9usize) {
        reads_alike(Reading::new(workouts()).with("format", "ndjson"), &body, records, size);
    }

    #[test]
    fn an_array_gives_its_elements_and_their_lines(
        gaps in vec(select(&["", " ", "\n", "\r\n\t", "\r", "\n\n"][..]), 1..9),
        records in 1..4u32,
    ) {
        let (mut file, mut lines) = (String::from("["), Vec::new());
        for (id, gap) in gaps.iter().enumerate() {
            file += &format!("{}{gap}", if id > 0 { "," } else { "" });
            lines.push(file.replace("\r\n", "\n").split(['\n', '\r']).count() as u64);
            file += &format!("{{\"id\":{id},{gap}\"name\":\"],\\\"{{\"}}{gap}");
        }
        let read = Reading::new(parts()).with("chunk_records", &records.to_string()).read(file + "]");
        prop_assert_eq!(read.lines(), lines);
        prop_assert_eq!(&read.rows[0], &(0..gaps.len()).map(|id| format!("{id}|],\"{{|-")).collect::<Vec<_>>());
    }
}

#[test]
fn the_edge_of_a_block_may_fall_anywhere() {
    let files = [
        ("id,name,qty\r\n1,", ",1\r\n\r\n2,\"€\"\"\r\n\",-1.0e+1\r\n3,z,3", vec![2, 4, 6]),
        (
            "[{\"id\":1,\"name\":\"",
            "\"},\r\n{\"id\":2,\"name\":\"€\\\"\\r\\u000a\",\"qty\":-1.0e+1},\r\n12.5]",
            vec![1, 2, 3],
        ),
    ];
    for (start, end, lines) in files {
        for before_edge in 0..=end.len() {
            let padding = "x".repeat((64 << 10) - start.len() - before_edge);
            let read = Reading::new(parts()).read(format!("{start}{padding}{end}"));
            assert_eq!((read.rows[0][1].as_str(), &read.lines()), ("2|€\"\r\n|-10", &lines));
        }
    }
}

#[test]
fn chunks_end_by_size_and_leave_out_long_gaps() {
    // An earlier release's plan has no size, and its chunks must end where they did.
    for (recorded, size) in [(Some(CHUNK_BYTES), CHUNK_BYTES), (None, 3 << 19)] {
        let row = format!("1,{},1\n", "x".repeat(size / 3));
        let file = format!("id,name,qty\n{}{}2,b,2", row.repeat(5), "\n".repeat(2 * size));
        let limits = Limits { chunk_bytes: recorded, ..Limits::default() };
        let (read, chunks) = Reading { limits, ..Reading::new(parts()) }.attempt(file.as_bytes()).unwrap();
        let cuts: Vec<_> =
            chunks.iter().map(|chunk| (chunk.number, chunk.first_index, chunk.records)).collect();
        assert_eq!(cuts, [(0, 1, 3), (1, 4, 2), (2, 6, 1)]);
        assert_eq!(read.lines()[5], 7 + 2 * size as u64);
    }
}

#[test]
fn an_endless_record_stops_at_the_limit() {
    for start in ["id\n\"", "{\"id\":\"", "[{\"id\":\""] {
        let input = Box::new(start.as_bytes().chain(std::io::repeat(b'x')));
        let limits = Limits { record_bytes: 200_000, ..Limits::default() };
        let error = detect(input, None, &parts(), &mut Options::default(), &limits).unwrap_err();
        assert!(error.to_string().contains("LONGSHORE_MAX_RECORD_BYTES"), "{error}");
    }
}

#[test]
fn each_limit_names_its_setting() {
    let limits = Limits { record_bytes: 50, columns: 3, nesting: 2, ..Limits::default() };
    let reading = Reading { limits, ..Reading::new(parts()).with("unknown_columns", "ignore") };
    reading.fails("id,name,qty,more\n", &["LONGSHORE_MAX_COLUMNS"]);
    reading.fails(r#"{"id":1,"a":2,"b":3,"c":4}"#, &["LONGSHORE_MAX_COLUMNS"]);
    assert_eq!(reading.read(r#"{"id":1,"a":{"b":":","c":3,"d":4}}"#).rejects, []);
    reading.fails("{\"id\":1}\n{\"name\":[[1]]}", &["line 2", "LONGSHORE_MAX_NESTING"]);
    assert_eq!(reading.read(r#"{"id":1,"name":["\"[[["]}"#).rejects, []);
    let grouped = Reading { limits, ..Reading::new(flat_workouts()) };
    grouped.fails(format!("Date,Exercise,Reps\n{}", "d,e,1\n".repeat(9)), &["group", "MAX_RECORD_BYTES"]);
}

#[test]
fn a_bad_file_names_the_cause() {
    let reading = Reading::new(parts());
    reading.fails(b"id,name\n1,\"a\nZo\xeb\"\n", &["Line 3", "encoding"]);
    reading.fails(b"id,name\n1,a\xc3", &["Line 2", "encoding"]);
    reading.fails(b"\x89PNG\r\n\x1a\n", &["picture"]);
    reading.fails(b"\x7fELF\x02\0\0", &["binary"]);
    reading.fails("[{\"id\":1},\n{\"id\":2}", &["line 2", "closing ]"]);
    reading.fails("[{\"id\":1},\n{\"id\":", &["line 2", "ends in a record"]);
    reading.fails("[{\"id\":1},\n{\n\"id\" 2}]", &["line 3"]);
    reading.fails("[{\"id\":1},]", &["broken"]);
    reading.fails("[{\"id\":1}] []", &["more follows"]);
    reading.fails("{\n  \"data\": []\n}", &["several lines"]);
}

#[test]
fn a_failing_store_is_not_the_files_fault() {
    struct Down;
    impl Read for Down {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::ErrorKind::ConnectionReset.into())
        }
    }
    let input = Box::new(b"id\n1\n".chain(Down));
    let result = detect(input, None, &parts(), &mut Options::default(), &Limits::default());
    assert!(matches!(result, Err(ReadError::Io(_))));
}

#[test]
fn a_file_may_have_no_records() {
    for file in ["", "\n\n", "[ ]", "id,name", "id,name\n,\n \n"] {
        assert_eq!(Reading::new(parts()).read(file).records.len(), 0, "{file:?}");
    }
}
