//! Rejects and errors quote nothing from rows outside the scope.

use std::error::Error;

use longshore_tests::{Servers, Stack, assert_counts, assert_failed};
use postgres::Fault;

const TARGET: &str = "name = 't'\ntable = 't'\nparams = ['tenant']\ncolumns.tenant = { param = 'tenant' }\n";
const AS_A: &str = "target=t&param.tenant=a";

#[test]
fn constraints_broken_against_another_tenants_rows_quote_none_of_them() {
    let stack = Stack::start(
        "create table parents (id int primary key, tenant text, unique (id, tenant));
         insert into parents values (1, 'secret');
         create table t (
             code text primary key, tenant text, email text, span int4range, parent int, n int check (n < 9),
             pin text default 'secret', slot int, unique (pin, slot),
             exclude using gist (span with &&), foreign key (parent, tenant) references parents (id, tenant)
         );
         create unique index on t (lower(email));
         insert into t (code, tenant, email, span, slot) values ('held', 'secret', 'SECRET@x', '[7777,8888)', 1)",
    );
    stack.target("t", &format!("{TARGET}writable = ['code', 'email', 'span', 'parent', 'n', 'slot']"));
    let file = "code,email,span,parent,n,slot\nheld,,,,,\nb,secret@x,,,,\nc,,\"[8000,8001)\",,,\nd,,,1,,\ne,,,,9,\nf,,,,,1\nok,,,,,\n";
    let import = stack.load(AS_A, file);
    assert_counts(&import, &[("inserted", 1), ("rejected", 6)]);
    let rejects = stack.rejects(&import);
    let codes: Vec<_> = rejects.iter().map(|reject| &reject["code"]).collect();
    assert_eq!(codes, ["unique", "unique", "exclusion", "foreign_key", "check", "unique"]);
    for message in rejects.iter().map(|reject| reject["message"].as_str().unwrap().to_lowercase()) {
        assert!(!message.contains("secret") && !message.contains("7777"), "{message}");
    }
    assert_eq!(stack.rows("select tenant from t where code = 'held'"), ["secret"]);
}

#[test]
fn a_function_that_trips_over_another_tenants_value_does_not_quote_it() {
    let stack = Stack::start(
        "create table t (code text primary key, tenant text, note text);
         insert into t values ('theirs', 'b', 'secret');
         create function trip() returns trigger language plpgsql as
             $$ begin perform note::int from t; return null; end $$;
         create trigger adding after insert on t for each row when (new.code = 'bad') execute function trip();
         create trigger deleting after delete on t for each row execute function trip();
         create function done(uuid, jsonb) returns int language sql as $$ select max(note::int) from t $$",
    );
    let masked = "invalid input syntax for type integer: …";
    stack.target("t", TARGET);
    let rejects = stack.rejects(&stack.load(AS_A, "code\nbad\nx\ny\n"));
    assert_eq!(rejects[0]["message"], format!("{masked}."));
    assert_failed(&stack.load(&format!("{AS_A}&mode=mirror"), "code\nx\n"), &["cannot be deleted", masked]);
    stack.target("t", &format!("{TARGET}finalize = 'done'"));
    assert_failed(&stack.load(AS_A, "code\nx\n"), &["done failed", masked]);
}

#[test]
fn a_notices_cause_has_the_sqlstate_and_no_value() {
    let error = Stack::on(Servers::shared()).session().try_sql("select 'secret'::int").unwrap_err();
    let Fault::Import(notice) = Fault::of(&error) else { panic!("{error} would be retried") };
    let cause = notice.source().unwrap();
    assert!(cause.to_string().contains("SQLSTATE 22P02") && cause.source().is_none(), "{cause}");
    assert!(!format!("{notice:?} {cause}").contains("secret"), "{notice:?}");
}
