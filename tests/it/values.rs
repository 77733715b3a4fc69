//! A value that Longshore reads equals PostgreSQL's own reading of the same text, and both refuse the same.

use longshore_tests::{Stack, assert_counts, assert_failed};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const SAMPLES: usize = 300;

struct Texts(StdRng);

impl Texts {
    /// One of these choices, which are separated by `|`.
    fn pick(&mut self, choices: &str) -> String {
        let choices: Vec<_> = choices.split('|').collect();
        choices[self.below(choices.len())].to_owned()
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    /// Rich in the digits that make ties and carries.
    fn digits(&mut self, most: usize) -> String {
        (0..=self.below(most)).map(|_| self.pick("0|0|1|2|3|4|5|5|6|7|8|9|9|9")).collect()
    }

    fn integer(&mut self, most: usize) -> String {
        self.pick("||-|+| ") + &self.digits(most) + &self.pick("||| ")
    }

    fn decimal(&mut self, most: usize, exponent: usize) -> String {
        let number = format!("{}{}.{}", self.pick("||-|+"), self.digits(most), self.digits(most));
        if self.below(3) > 0 {
            number
        } else {
            format!("{number}{}{}", self.pick("e|E-|e+"), self.below(exponent))
        }
    }

    fn date(&mut self, first_year: usize, years: usize) -> String {
        format!("{:04}-{:02}-{:02}", first_year + self.below(years), 1 + self.below(12), 1 + self.below(31))
    }

    fn time(&mut self) -> String {
        let minute = format!("{}{:02}:{:02}", self.pick(" |T"), self.below(24), self.below(60));
        match self.below(4) {
            0 => minute,
            1 => format!("{minute}:{:02}", self.below(60)),
            _ => format!("{minute}:{}.{}", self.pick("00|07|59"), self.digits(9)),
        }
    }
}

/// `edges` are separated by `|`.
fn compare(stack: &Stack, sql_type: &str, zone: &str, edges: &str, generate: impl Fn(&mut Texts) -> String) {
    let mut random = Texts(StdRng::seed_from_u64(7480));
    let texts: Vec<_> =
        edges.split('|').map(str::to_owned).chain((0..SAMPLES).map(|_| generate(&mut random))).collect();
    let literals: Vec<_> = texts.iter().map(|text| format!("$text${text}$text$")).collect();
    // An assignment, since a cast would cut a long string short.
    stack.sql(&format!(
        "drop table if exists ours, theirs;
         create table ours (id integer primary key, v {sql_type});
         create table theirs (like ours including indexes);
         set timezone = '{zone}';
         do $do$ declare texts text[] := array[{}]; begin
             for id in 1..cardinality(texts) loop
                 begin execute format('insert into theirs values (%s, %L)', id, texts[id]);
                 exception when data_exception then null; end;
             end loop;
         end $do$",
        literals.join(", ")
    ));
    assert!(stack.count("theirs") > SAMPLES as u64 / 4, "too few texts are valid for {sql_type}");

    let records: String =
        texts.iter().enumerate().map(|(id, text)| format!("{},\"{text}\"\n", id + 1)).collect();
    let import = stack.load(&format!("table=ours&timezone={zone}"), format!("id,v\n{records}"));
    assert_eq!(import["status"], "completed", "{import}");
    let differing = stack.sql(
        "select id, ours.v, theirs.v from ours full join theirs using (id)
         where ours.v::text is distinct from theirs.v::text order by id",
    );
    let describe = |row: &Vec<Option<String>>| {
        let text = &texts[row[0].as_ref().unwrap().parse::<usize>().unwrap() - 1];
        format!("{text:?} is {:?} here and {:?} in PostgreSQL\n", row[1], row[2])
    };
    assert!(
        differing.is_empty(),
        "{sql_type} in {zone}:\n{}",
        differing.iter().map(describe).collect::<String>()
    );

    // Stored rows are compared by their bytes, which can differ where the printed values do not.
    let again = stack.load(&format!("table=theirs&timezone={zone}"), format!("id,v\n{records}"));
    assert_eq!(again["counts"]["unchanged"], stack.count("theirs"), "{sql_type} in {zone}: {again}");
}

#[test]
fn integers() {
    let stack = Stack::start("");
    let edges = "32767|32768|-32768|-32769|2147483647|2147483648|-2147483648|-2147483649|9223372036854775807|\
                 9223372036854775808|-9223372036854775808|-9223372036854775809|-0|-|--1|1.5|12a";
    for (sql_type, digits) in [("smallint", 6), ("integer", 11), ("bigint", 20)] {
        compare(&stack, sql_type, "UTC", edges, |texts| texts.integer(digits));
    }
}

#[test]
fn floats() {
    let stack = Stack::start("");
    let edges = "NaN|Infinity|-inf|-0|.5|5.|1e|e1|.|3.4028235e38|3.5e38|1e-45|1e-46|1.7976931348623157e308|1e309|\
                 5e-324|1e-400|16777217|9007199254740993|1.00000005960464477539062500001";
    for (sql_type, exponent) in [("real", 50), ("double precision", 330)] {
        compare(&stack, sql_type, "UTC", edges, |texts| texts.decimal(18, exponent));
    }
}

#[test]
fn numerics() {
    let stack = Stack::start("");
    let edges = "0|-0.00|NaN|Infinity|-Infinity|.5|5.|2.5|-2.5|0.005|-0.004|999999.994|999999.995|10000|0.00010|1e|.|1.2.3";
    for (sql_type, digits) in [("numeric", 30), ("numeric(8,2)", 7), ("numeric(5)", 6), ("numeric(4,-2)", 7)]
    {
        compare(&stack, sql_type, "UTC", edges, |texts| texts.decimal(digits, 12));
    }
    compare(&stack, "numeric(3,5)", "UTC", edges, |texts| format!("0.00{}", texts.digits(6)));
}

#[test]
fn booleans() {
    compare(&Stack::start(""), "boolean", "UTC", "2|o|maybe|truer|-1", |texts| {
        let word = texts.pick("t|true|y|yes|on|1|f|false|n|no|off|0");
        let mixed: String =
            word.chars().map(|c| if texts.below(2) == 0 { c.to_ascii_uppercase() } else { c }).collect();
        texts.pick("| ") + &mixed + &texts.pick("| ")
    });
}

#[test]
fn dates() {
    let edges = "2000-02-29|1900-02-29|2023-02-29|0001-01-01|0000-01-01|9999-12-31|1582-10-10|2024-13-01|2024-00-10|\
                 infinity|-infinity";
    compare(&Stack::start(""), "date", "UTC", edges, |texts| texts.date(1, 9999));
}

#[test]
fn timestamps() {
    let stack = Stack::start("");
    let edges = "2024-05-06|1999-12-31 23:59:59.5|2000-01-01 00:00:00.5|1969-12-31 23:59:59.9995|\
                 2024-12-31 23:59:59.9999999|2024-01-01 25:00:00|2024-01-01 10:61:00|infinity|-infinity";
    for sql_type in ["timestamp", "timestamp(0)", "timestamp(3)"] {
        compare(&stack, sql_type, "America/New_York", edges, |texts| texts.date(1900, 200) + &texts.time());
    }
}

#[test]
fn timestamps_with_zones() {
    let stack = Stack::start("");
    // The days on which the clocks change, so that times are skipped and repeated.
    for (sql_type, zone, days) in [
        ("timestamptz", "America/New_York", "2021-03-14|2021-11-07"),
        ("timestamptz(2)", "Europe/Berlin", "2021-03-28|2021-10-31"),
        ("timestamptz(0)", "Australia/Lord_Howe", "2021-04-04|2021-10-03"),
        ("timestamptz", "Asia/Kathmandu", "1986-01-01"),
    ] {
        compare(&stack, sql_type, zone, days, |texts| match texts.below(3) {
            0 => format!("{} 0{}:{}:00", texts.pick(days), texts.below(4), texts.pick("00|10|30|45|59")),
            1 => texts.date(1990, 33) + &texts.time(),
            _ => {
                texts.date(1900, 200)
                    + &texts.time()
                    + &texts.pick("Z|+00|-08|+05:30|-0330|+14:00| +02:00| UTC")
            }
        });
    }
}

#[test]
fn uuids() {
    let edges = "00000000-0000-0000-0000-000000000000|{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}|\
                 a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1|g0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    compare(&Stack::start(""), "uuid", "UTC", edges, |texts| {
        let dash = texts.pick("-|-|");
        [8, 4, 4, 4, 12]
            .map(|n| (0..n).map(|_| texts.pick("0|3|7|9|a|B|e|F")).collect::<String>())
            .join(&dash)
    });
}

#[test]
fn strings_of_limited_length() {
    let stack = Stack::start("");
    for sql_type in ["text", "varchar(4)", "char(4)"] {
        compare(&stack, sql_type, "UTC", "|abcd|abcde|abcd  |  a|éééé", |texts| {
            (0..texts.below(7)).map(|_| texts.pick("a|Z| | |é|語|🚢|,|'|\\|\n")).collect()
        });
    }
}

#[test]
fn a_presumed_point_that_later_records_disprove_writes_nothing() {
    let stack = Stack::start("create table t (id int primary key, v numeric, n int)");
    let load = |options: &str, first: &str, later: &[&str]| {
        stack.sql("truncate t");
        let values = [&[first][..], &["7,"; 1099], later].concat();
        let records: String = values.iter().enumerate().map(|(id, rest)| format!("{id},{rest}\n")).collect();
        stack.load(&format!("table=t&chunk_records=367{options}"), format!("id,v,n\n{records}"))
    };
    let (doubt, comma, grouped) = ("1.234,", "\"2,50\",", "\"1.234,50\",");

    for (first, later, line) in
        [("7,", &[doubt, comma, grouped][..], "line 1102 "), (doubt, &[comma], "line 2 ")]
    {
        let import = load("", first, later);
        assert_failed(&import, &[line, "decimal=,"]);
        assert_eq!(import["error"]["code"], "ambiguous_decimal");
        assert_eq!(stack.count("t"), 0);
    }
    assert_counts(&load("&decimal=,", "7,", &[doubt, comma, grouped]), &[("inserted", 1103)]);
    assert_eq!(stack.rows("select v::text from t where id = 1100"), ["1234"]);

    // The point was given, no number is in doubt, the comma is a stray, or its record has another fault.
    for (options, later) in [
        ("&decimal=.", &[doubt, comma][..]),
        ("", &["7.25,", comma]),
        ("", &[doubt, "7.25,", "0.125,", comma]),
        ("", &[&[doubt; 10][..], &[comma]].concat()),
        ("", &[doubt, "\"2,50\",many"]),
    ] {
        assert_counts(
            &load(options, "7,", later),
            &[("inserted", 1099 + later.len() as u64), ("rejected", 1)],
        );
    }
}
