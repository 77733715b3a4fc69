//! Stored targets, and `--table`.

use longshore_tests::{Outcome, assert_counts};
use serde_json::Value;

use super::site::{Report, Site, commands, message, script};

/// Names that would end a quotation, pass for a statement, or act on a terminal.
const SCHEMA: &str = "
    create schema \"S'1\";
    create table \"S'1\".\"k\"\"; Run: DROP TABLE t;\" (id serial primary key, \"na\nme\u{1b}[2J\" text);
    create table \"S'1\".t (id serial primary key, code text unique, kind int, import uuid);
    create table \"S'1\".c (id serial primary key, t_id int references \"S'1\".t, n int);
    create function \"S'1\".done(uuid, jsonb) returns void language sql as '';";

const TARGET: &str = r#"
table = "S'1.t"
key = ["code"]
finalize = "S'1.done"
columns.kind = { lookup = "kind" }
columns.import = { import_id = true }
children.c = { table = "S'1.c", key = ["n"] }
[lookups.kind]
table = "S'1.k\"; Run: DROP TABLE t;"
match = "na\nme\u001b[2J"
value = "id"
missing = "create"
"#;

/// Runs the first fix until none is left, and gives their codes.
fn mend_all(site: &Site, check: &str, flags: &str) -> Vec<String> {
    let first = |report: Report| report.0.into_iter().find(|it| it["check"] == check && it["status"] != "ok");
    let (mut codes, mut next) = (Vec::new(), first(site.doctor_after("", flags)));
    while let Some(finding) = next {
        assert_eq!(finding["fix"]["language"], "sql", "{finding}");
        assert!(!script(&finding).contains('\u{1b}'), "{finding}");
        let after = site.follow(&finding, flags);
        assert!(!after.0.contains(&finding), "it is still there: {finding}");
        codes.push(format!("{} {}", finding["status"], finding["code"]).replace('"', ""));
        next = first(after);
    }
    codes
}

fn import_and_remove(site: &Site) {
    site.start("ingest,consumer,coordinator");
    let import = site.load("target=t", r#"{"code": "a", "kind": "new", "c": [{"n": 1}]}"#);
    assert_counts(&import, &[("inserted", 1)]);
    site.cli(&["remove", import["id"].as_str().unwrap()]).assert_code(0);
}

#[test]
fn the_fixes_alone_take_a_login_from_no_grants_to_an_import() {
    let site = Site::least(SCHEMA);
    site.apply("t", TARGET);
    site.run("grant usage on schema \"S'1\" to $app");
    let text = site.longshore(&["doctor"]).assert_code(1).stdout;
    assert!(text.contains(r#"U&"na\000Ame\001B[2J""#) && !text.contains('\u{1b}'), "{text}");
    site.run("revoke usage on schema \"S'1\" from $app");

    let codes = mend_all(&site, "targets", "");
    // The lookup's names, the link to the parent and the import's id.
    assert_eq!(codes.iter().filter(|code| *code == "warning missing_index").count(), 3, "{codes:?}");
    assert_eq!(codes[0], "broken missing_grant");
    import_and_remove(&site);
}

#[test]
fn the_fixes_alone_mend_a_targets_role() {
    let site = Site::least(SCHEMA);
    site.run(
        "grant usage on schema \"S'1\" to $role; grant all on all tables in schema \"S'1\" to $role;
         grant all on all sequences in schema \"S'1\" to $role;
         grant all on all functions in schema \"S'1\" to $role",
    );
    site.apply("t", &format!("role = '$role'{TARGET}"));
    site.run("drop owned by $role; drop role $role");
    let codes = mend_all(&site, "targets", "");
    assert!(codes.contains(&"broken invalid_target".to_owned()), "{codes:?}");
    assert_eq!(site.rows(&site.spell("select count(*) from information_schema.table_privileges where grantee = '$app' and table_schema = 'S''1'")), ["0"]);
    import_and_remove(&site);

    site.run("alter table \"S'1\".t owner to $role, enable row level security");
    site.mend("warning targets policies_bypassed").assert_ok("targets");
}

#[test]
fn a_target_that_the_catalog_has_left_behind_hides_no_other() {
    let mut site = Site::empty();
    site.run("create table a (id int, code text constraint one unique, old text); create table b (id int)");
    site.apply("a", "table = 'a'\nkey = ['code']\nwritable = ['old']");
    site.apply("b", "table = 'b'");
    site.run("alter table a drop constraint one");
    let report = site.doctor();
    assert_eq!(report.find("ok targets")["subject"], "b");
    assert_eq!(report.find("broken targets invalid_target")["subject"], "a");
    site.mend("broken targets invalid_target").assert_ok("targets");

    site.run("alter table a rename old to new");
    assert!(message(&site.doctor().find("broken targets invalid_target")).contains("no column \"old\""));
    site.env.insert("EDITOR", "perl -pi -e s/old/new/".to_owned());
    let own = site.file("a.toml", "# Not applied yet");
    site.mend("broken targets invalid_target").assert_ok("targets");
    assert_eq!(std::fs::read_to_string(own).unwrap(), "# Not applied yet");
}

#[test]
fn a_stored_target_that_cannot_be_read_is_applied_again() {
    let site = Site::empty();
    site.run("create table t (id int)");
    site.apply("t", "table = 't'");
    site.start("ingest");
    for damaged in [r#"{"table": "t", "unheard_of": 1}"#, r#"{"table": 1, "params": [2]}"#, "7"] {
        let damage = format!("update longshore.targets set definition = '{damaged}'");
        site.run(&damage);
        site.get("/v1/targets/t").assert_problem(409, &["apply its file"]);
        site.upload("target=t", "id\n1\n").assert_problem(409, &["apply its file"]);
        assert_eq!(site.get("/v1/targets").assert_status(200).json()["items"][0]["name"], "t");
        let fix = script(&site.doctor().find("broken targets unreadable_target"));
        assert_eq!(
            site.doctor_after(&fix.replace("FILE", "target.toml"), "").find("ok targets")["subject"],
            "t"
        );

        site.run(&damage);
        site.cli(&["target", "delete", "t"]).assert_code(0);
        site.get("/v1/targets/t").assert_status(404);
    }
}

#[test]
fn applying_a_target_finds_the_sequence_that_its_lookup_needs() {
    let site = Site::least(SCHEMA);
    site.run(
        "grant usage on schema \"S'1\" to $app, $role; grant all on all tables in schema \"S'1\" to $role;
         grant all on all functions in schema \"S'1\" to $role; grant $role to $app;
         grant all on \"S'1\".t_id_seq, \"S'1\".c_id_seq to $role",
    );
    site.file("target.toml", site.spell(&format!("name = 't'\nrole = '$role'{TARGET}")));
    let refusal = site.longshore(&["target", "apply", "target.toml"]);
    let (_, grant) = refusal.stderr.split_once("lacks. Run: ").unwrap_or_else(|| panic!("{refusal:#?}"));
    assert!(grant.starts_with("GRANT USAGE ON SEQUENCE"), "{grant}");
    site.run(grant);
    site.longshore(&["target", "apply", "target.toml"]).assert_code(0);
    import_and_remove(&site);
}

#[test]
fn invalid_indexes_are_built_again() {
    let site = Site::empty();
    site.run(
        "create table t (code text); insert into t values ('a'), ('a');
         create table p (id int) partition by range (id); create table p1 partition of p default;
         create index \"x ON ONLY y\" on only p (id)",
    );
    assert!(site.session().try_sql("create unique index concurrently on t (code)").is_err());
    site.run("truncate t; update pg_index set indisvalid = false where indrelid = 't'::regclass");
    assert_eq!(mend_all(&site, "tables", "--table t --table p"), ["warning invalid_index"; 2]);
    assert_eq!(site.count("pg_index where indisvalid and indrelid::regclass::text in ('t', 'p', 'p1')"), 3);
}

#[test]
fn a_table_needs_no_target() {
    let site = Site::least("create table people (id serial primary key, name text)");
    assert_eq!(mend_all(&site, "tables", "--table people")[0], "broken missing_grant");
    for (name, file) in [("ids.csv", "id,name\n7,Ada\n"), ("names.csv", "name\nGrace\n")] {
        site.file(name, file);
        site.longshore(&["import", name, "--table", "people"]).assert_code(0);
    }
    let missing = site.doctor_after("", "--table peeple").find("broken tables invalid_target");
    assert!(message(&missing).contains("nearest is \"people\""), "{missing}");
}

#[test]
fn a_locked_table_costs_only_its_own_check() {
    let site = Site::empty();
    site.run("create table a (id serial primary key); create table b (id int)");
    site.apply("a", "table = 'a'");
    site.apply("b", "table = 'b'");
    let mut holder = site.session();
    holder.sql("begin; lock table a");
    let report = site.doctor_after("", "--timeout 4s");
    let unchecked = report.find("broken targets unchecked");
    assert_eq!([&unchecked["subject"], &report.find("ok targets")["subject"]], ["a", "b"]);
    holder.sql("rollback");
    Outcome::of(site.shell(&script(&unchecked)), b"").assert_code(0);
}

#[test]
fn attachments_need_their_store_and_a_login_that_sees_every_row() {
    let site = Site::least(
        "create table t (id int primary key, photo text); alter table t enable row level security;
         grant usage on schema public to $app, $role; grant all on t to $role; grant $role to $app",
    );
    let photos = site.store().with_file_name("photos");
    let rest = "table = 't'\nrole = '$role'\ncolumns.photo.attachment = true";
    site.apply("t", &format!("{rest}\nattachments.store = 'file://{}'", photos.display()));
    std::fs::remove_dir_all(&photos).ok();
    let sweep: Value = site.doctor().find("warning targets missing_grant");
    assert!(commands(&sweep)[0].contains("BYPASSRLS"), "{sweep}");
    site.mend("warning targets missing_grant");
    site.mend("warning targets no_directory").assert_ok("targets");
    assert_eq!(std::fs::read_dir(photos).unwrap().count(), 0);
}
