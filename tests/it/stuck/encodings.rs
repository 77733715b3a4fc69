//! A database whose encoding lacks some of a file's characters.

use longshore_tests::{Session, Stack, assert_counts, assert_failed};

use crate::watch::ALL_ROLES;

pub fn latin1(schema: &str) -> Stack {
    let stack = Stack::migrated("");
    let mut admin = Session::open(&stack.servers.database_url).unwrap();
    admin.sql(&format!("drop database {} with (force)", stack.name));
    admin.sql(&format!("create database {} encoding 'LATIN1' locale 'C' template template0", stack.name));
    stack.cli(&["migrate"]).assert_code(0);
    stack.sql(schema);
    stack.serve(ALL_ROLES, &[]);
    stack
}

#[test]
fn a_character_that_the_database_lacks_costs_its_record_alone() {
    let stack = latin1(
        "create table kinds (id serial primary key, name text unique);
         create table notes (code text primary key, body text, tags text[], price numeric, kind integer references kinds)",
    );
    stack.target(
        "t",
        "name = 't'\ntable = 'notes'\ncolumns.kind = { lookup = 'kind' }
         lookups.kind = { table = 'kinds', match = 'name', value = 'id', missing = 'create' }",
    );
    let file =
        "code,body,tags,price,kind,Price €\na,café,,,é,€\n€,,,,,\nc,5 €,,,,\nd,,{€},,,\ne,,,5 €,,\nf,,,,€,\n";
    let import = stack.load("target=t&unknown_columns=ignore", file);
    assert_counts(&import, &[("inserted", 1), ("rejected", 5)]);
    assert_eq!(stack.rows("select code, body, name from notes join kinds on id = kind"), ["a|café|é"]);
    let rejects = stack.rejects(&import);
    assert_eq!(
        rejects.iter().map(|reject| &reject["column"]).collect::<Vec<_>>(),
        ["code", "body", "tags", "price", "kind"]
    );
    assert!(
        rejects[1]["message"].to_string().contains("<U+20AC>, which the database's encoding lacks"),
        "{rejects:?}"
    );
    assert_eq!(rejects[1]["record"]["body"], "5 €");
    assert_failed(&stack.load("target=t", file), &["Price <U+20AC>"]);
}
