//! Rejects that are downloaded, fixed and imported again give the rows of a file that had no fault.

use longshore_tests::assert_counts;

use crate::scene::with_target;

const SCHEMA: &str = "
    create table products (sku text primary key, note text, label text, state text, price numeric(8,2), sizes int[],
        qty int, twice int);
    create table tags (sku text references products, tag text, primary key (sku, tag))";

const TARGET: &str = "table = 'products'
    options = { trim = true, blank = 'keep', currency = '$', null = '#N/A' }
    filter = \"kind <> 'test'\"
    fields = { kind = {}, qty = { type = 'int' } }
    children.tags = { table = 'tags', split = ';', columns.tag.from = '.' }
    [columns]
    label = { blank = 'null' }
    state = { values = { A = 'active', '-' = 'gone' }, default = 'new' }
    sizes = { split = ';' }
    twice = { sql = 'qty * 2' }";

const STORED: &str = "
    truncate products, tags;
    insert into products (sku, note, label, state, price) values
        ('a', 'ours', 'ours', 'old', 1), ('b', 'ours', 'ours', 'old', 1);
    insert into tags values ('a', 'ours'), ('b', 'ours')";

const CSV: &str = "SKU,Note,Label,State,Price,Sizes,Tags,Kind,Qty\n \
    a ,,\" \",-,-$5,1;-2,,real,FAULT\n\
    b, #N/A, ,,#N/A,;,#N/A,real,FAULT\n\
    c,\"#N/A\", =x ,, (12.00),,-x; @y;-x,real,FAULT\n\
    d,,,A,\"$1,299\",3,z,real,FAULT\n\
    e,,,,,,,test,FAULT\n\
    f,,,,,,,real,1\n";

const NDJSON: &str = r##"{"sku":" a ","note":"","label":" ","state":"-","price":"-$5","sizes":[1,-2],"tags":null,"kind":"real","qty":"FAULT"}
{"sku":"b","note":null,"label":null,"state":"","price":"#N/A","sizes":";","tags":[],"kind":"real","qty":"FAULT"}
{"sku":"c","note":"_null","label":" =x ","price":"(12.00)","tags":"-x; @y;-x","kind":"real","qty":"FAULT"}
{"sku":"d","state":"A","price":1299,"sizes":3,"tags":["z"],"kind":"real","qty":"FAULT"}
{"sku":"e","kind":"test","qty":"FAULT"}
{"sku":"f","kind":"real","qty":1}
"##;

#[test]
fn fixed_rejects_give_the_rows_of_a_clean_file() {
    let stack = with_target(SCHEMA, TARGET);
    let rows = || {
        stack.rows("select p.*, array(select tag from tags t where t.sku = p.sku order by tag collate \"C\") from products p order by 1")
    };
    for (file, note) in [(CSV, "#N/A"), (NDJSON, "_null")] {
        let expected = [
            "a|ours||gone|-5.00|{1,-2}|4|8|{ours}",
            "b|NULL|NULL|old|NULL|{}|4|8|{}",
            &format!("c|{note}|=x|new|-12.00|NULL|4|8|{{-x,@y}}"),
            "d|NULL|NULL|active|1299.00|{3}|4|8|{z}",
            "f|NULL|NULL|new|NULL|NULL|1|2|{}",
        ];
        stack.sql(STORED);
        stack.load("target=t", file.replace("FAULT", "4"));
        assert_eq!(rows(), expected);

        for format in ["csv", "ndjson"] {
            stack.sql(STORED);
            let import = stack.load("target=t&chunk_records=2", file);
            assert_counts(&import, &[("inserted", 1), ("skipped", 1), ("rejected", 4)]);
            let id = import["id"].as_str().unwrap();
            let rejects = stack.get(&format!("/v1/imports/{id}/rejects?format={format}")).text();
            assert!(
                rejects.contains("-$5") && rejects.contains("(12.00)") && !rejects.contains("active"),
                "{rejects}"
            );
            let fixed = stack.load("target=t", rejects.replace("FAULT", "4"));
            assert_counts(&fixed, &[("inserted", 2), ("updated", 2)]);
            assert_eq!(rows(), expected, "{rejects}");
        }
    }
}
