//! `target init` on tables that frameworks generated.

use longshore_tests::{Stack, assert_counts};

use crate::scene::{assert_rows, draft};

#[test]
fn a_rails_table_is_drafted_with_its_timestamps_key_mark_and_lookups() {
    let stack = Stack::start(include_str!("rails.sql"));
    stack.sql("insert into teams values (1, 'Docks', null, now(), now()), (2, 'Gone', now(), now(), now())");
    let header = "Email,Name,Team,Manager Email\n";
    let file = format!(
        "{header}ada@example.com,Ada,Docks,BOB@example.com\nbob@example.com,Bob,,\ncy@example.com,Cy,Gone,\n"
    );
    stack.target("users", &draft(&stack, "users", &file));
    assert_counts(&stack.load("target=users", file), &[("inserted", 2), ("rejected", 1)]);
    let mirrored = stack.load("target=users&mode=mirror", format!("{header}ADA@example.com,Ada L,Docks,\n"));
    assert_rows(&mirrored, "users", [0, 1, 1]);
    assert_eq!(
        stack.rows(
            "select email, name, team_id, updated_at > created_at, discarded_at is null from users order by 1"
        ),
        ["ada@example.com|Ada L|1|t|t", "bob@example.com|Bob|NULL|t|f"]
    );
}

#[test]
fn a_django_tables_draft_has_in_its_comments_what_its_rejects_name() {
    let stack = Stack::start(include_str!("django.sql"));
    stack.sql("insert into crm_company (name, is_deleted) values ('Acme', false)");
    let file = "email,name,phone,tags,company\nada@example.com,Ada,,a;b,Acme\nbob@example.com,Bob,1,,\n";
    let mut drafted = draft(&stack, "crm_contact", file);
    stack.target("crm_contact", &drafted);
    let rejects = stack.rejects(&stack.load("target=crm_contact", file));
    for (reject, key) in [(0, "split"), (1, "default")] {
        assert!(rejects[reject]["message"].as_str().unwrap().contains(key), "{rejects:?}");
    }
    for column in ["phone", "tags", "is_active"] {
        drafted = drafted.replace(&format!("# {column} = "), &format!("{column} = "));
    }
    stack.target("crm_contact", &drafted);
    assert_counts(&stack.load("target=crm_contact", file), &[("inserted", 2)]);
    assert_counts(&stack.load("target=crm_contact", file.replace("ada@", "ADA@")), &[("unchanged", 2)]);
    let ada =
        "select phone, tags, is_active, company_id, modified = created from crm_contact where name = 'Ada'";
    assert_eq!(stack.rows(ada), ["|{a,b}|f|1|t"]);
}

#[test]
fn a_column_that_the_file_has_is_left_to_the_file() {
    let stack = Stack::start(include_str!("rails.sql"));
    let file = "name,discarded_at,created_at,updated_at\nDocks,2021-01-01,2020-01-01,2020-02-02\n";
    let drafted = draft(&stack, "teams", file);
    stack.target("teams", &drafted.replace("# newer", "newer"));
    assert_counts(&stack.load("target=teams", file), &[("inserted", 1)]);
    assert_counts(&stack.load("target=teams", file.replace("02-02", "02-01")), &[("skipped", 1)]);
    assert_eq!(
        stack.rows("select discarded_at::date, created_at::date from teams"),
        ["2021-01-01|2020-01-01"]
    );
}

#[test]
fn an_index_that_leaves_out_flagged_rows_is_the_key_however_it_is_spelt() {
    let stack = Stack::start("");
    for (table, unmarked) in [("a", "not deleted"), ("b", "deleted = false"), ("c", "deleted is not true")] {
        stack.sql(&format!(
            "create table {table} (id serial primary key, code text not null, size int, deleted boolean default false);
             create unique index on {table} (code) where {unmarked};
             insert into {table} (code, size, deleted) values ('x', 1, true), ('x', 2, false)"
        ));
        let file = "code,size\nx,3\n";
        stack.target(table, &draft(&stack, table, file));
        assert_counts(&stack.load(&format!("target={table}"), file), &[("updated", 1)]);
        assert_eq!(stack.rows(&format!("select size from {table} order by id")), ["1", "3"]);
    }
}

#[test]
fn tables_with_text_ids_and_timestamps_are_drafted_so_that_names_lead_to_rows() {
    let stack = Stack::start(
        r#"create table "Company" (id text primary key default gen_random_uuid(), name text not null unique,
               "updatedAt" timestamp(3) not null);
           create table people (id text primary key, email text not null unique, "companyId" text references "Company")"#,
    );
    let file = "Email,Company\nada@example.com,Acme\nbob@example.com,Acme\n";
    let drafted = draft(&stack, "people", file);
    stack.target("people", &drafted.replace("# id = ", "id = ").replace("= \"reject\"", "= \"create\""));
    assert_counts(&stack.load("target=people", file), &[("inserted", 2)]);
    assert_counts(&stack.load("target=people", file), &[("unchanged", 2)]);
    assert_eq!(stack.rows(r#"select name from "Company""#), ["Acme"]);
}
