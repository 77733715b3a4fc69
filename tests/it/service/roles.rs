//! Targets with a `role` and `[settings]`.

use std::ops::Deref;

use longshore_tests::{Session, Stack, assert_counts, assert_failed};

/// A stack with a role of its own, for which `$role` stands in SQL and targets.
pub struct WithRole {
    stack: Stack,
    // After the stack: a role can go only once its database has.
    role: Role,
}

struct Role {
    name: String,
    server: String,
}

impl Drop for Role {
    fn drop(&mut self) {
        let drop_role = format!("drop role {}", self.name);
        if let Err(error) = Session::open(&self.server).and_then(|mut session| session.try_sql(&drop_role)) {
            eprintln!("role {} is left behind: {error}", self.name);
        }
    }
}

impl Deref for WithRole {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.stack
    }
}

impl WithRole {
    fn serving(roles: &str, schema: &str) -> Self {
        let stack = Stack::migrated("select");
        let role = Role { name: format!("{}_role", stack.name), server: stack.servers.database_url.clone() };
        let this = Self { stack, role };
        this.run(&format!("create role $role; {schema}"));
        this.serve(roles, &[]);
        this
    }

    pub fn start(schema: &str) -> Self {
        Self::serving("ingest,consumer,coordinator", schema)
    }

    pub fn run(&self, sql: &str) {
        self.sql(&sql.replace("$role", &self.role.name));
    }

    pub fn toml(&self, rest: &str) -> String {
        format!("name = 't'\ntable = 't'\nrole = '{}'\n{rest}", self.role.name)
    }
}

const TENANT: &str = "params = ['tenant']\nsettings.'app.tenant' = { param = 'tenant' }\n";

/// Only the policy scopes this table.
const GUARDED: &str = "
    create table t (code text primary key, name text, tenant text default current_setting('app.tenant'), import uuid);
    alter table t enable row level security;
    create policy own on t using (tenant = current_setting('app.tenant')) with check (name <> 'barred');
    grant all on t to $role;
    insert into t values ('theirs', 'secret', 'b'), ('old', 'x', 'a'), ('gone', 'x', 'a');";

#[test]
fn policies_bind_writes_mirrors_and_removals() {
    let stack = WithRole::start(GUARDED);
    stack.target("t", &stack.toml(&format!("{TENANT}columns.import = {{ import_id = true }}")));
    let file = "code,name\ntheirs,mine\nold,y\nbad,barred\nnew,z\n";
    let import = stack.load("target=t&param.tenant=a&mode=mirror&chunk_records=2&returning=tenant", file);
    assert_counts(&import, &[("inserted", 1), ("updated", 1), ("rejected", 2)]);
    let rejects = stack.rejects(&import);
    assert_eq!([&rejects[0]["code"], &rejects[1]["code"]], ["unique", "policy"]);
    assert!(!format!("{rejects:?}").contains("secret"), "{rejects:?}");
    let all = "select code, name, tenant from t order by 1";
    assert_eq!(stack.rows(all), ["new|z|a", "old|y|a", "theirs|secret|b"]);

    let id = import["id"].as_str().unwrap();
    stack.sql(&format!("update t set import = '{id}' where code = 'theirs'"));
    let removal = longshore_tests::Response::to(stack.request("POST", &format!("/v1/imports/{id}/remove")));
    assert_counts(&stack.wait(removal.assert_status(202).json()["id"].as_str().unwrap()), &[]);
    assert_eq!(stack.rows(all), ["old|y|a", "theirs|secret|b"]);
}

#[test]
fn checks_lookups_deferred_triggers_and_finalize_all_run_as_the_role() {
    let stack = WithRole::start(
        "create function is_role() returns bool language sql as
             $$ select current_user = '$role' and current_setting('app.tenant') = 'a' $$;
         create domain label as text check (value <> 'bad' and is_role());
         create table kinds (id int primary key, name text);
         insert into kinds values (1, 'x'), (2, 'y'), (3, 'z'), (9, 'X');
         alter table kinds enable row level security;
         create policy own on kinds using (is_role() and id < 9);
         create table t (kind int primary key, label label, n int check (n > 0));
         create table seen (what text, as_role bool default is_role());
         create function note() returns trigger language plpgsql as
             $$ begin insert into seen values ('trigger'); return null; end $$;
         create constraint trigger note after insert on t initially deferred for each row execute function note();
         create function done(uuid, jsonb) returns void language sql as $$ insert into seen values ('finalize') $$;
         grant all on t, kinds, seen to $role",
    );
    let rest = "finalize = 'done'\ncolumns.kind = { lookup = 'kinds' }
                lookups.kinds = { table = 'kinds', match = 'name', value = 'id', ignore_case = true }";
    stack.target("t", &stack.toml(&format!("{TENANT}{rest}")));
    for commit in ["chunk", "atomic"] {
        stack.sql("truncate t, seen");
        let file = "kind,label,n\nx,a,1\ny,bad,1\nz,a,0\nX,b,2\n";
        let import = stack.load(&format!("target=t&param.tenant=a&commit={commit}"), file);
        assert_counts(&import, &[("inserted", 1), ("superseded", 1), ("rejected", 2)]);
        assert_eq!(stack.rows("select * from seen order by 1"), ["finalize|t", "trigger|t"]);
    }
}

#[test]
fn a_row_that_may_be_read_but_not_updated_is_rejected_only_if_it_would_change() {
    let stack = WithRole::start(
        "create table t (id int primary key, name text);
         insert into t values (1, 'a'), (2, 'a'), (3, 'a');
         alter table t enable row level security;
         create policy read on t for select using (true);
         create policy write on t for update using (id = 3);
         grant all on t to $role",
    );
    stack.target("t", &stack.toml(""));
    let import = stack.load("target=t", "id,name\n1,a\n2,b\n3,b\n");
    assert_counts(&import, &[("unchanged", 1), ("rejected", 1), ("updated", 1)]);
    assert_eq!(stack.rejects(&import)[0]["code"], "policy");
}

#[test]
fn a_role_that_only_inserts_needs_no_update_grant() {
    let stack = WithRole::start(
        "create table t (id int primary key, n int unique); grant select, insert on t to $role",
    );
    stack.target("t", &stack.toml("options.mode = 'insert'"));
    assert_counts(&stack.load("target=t", "id,n\n1,1\n2,1\n"), &[("inserted", 1), ("rejected", 1)]);
    stack.upload("target=t&mode=upsert", "id\n1\n").assert_problem(422, &["GRANT UPDATE"]);
}

#[test]
fn the_grants_that_apply_asks_for_are_enough() {
    let stack = WithRole::start("create table t (id serial primary key, name text)");
    let run_remedies = |text: &str| stack.run(text.split_once("Run: ").unwrap().1);
    let refusal = stack.put_target("t", &stack.toml("")).assert_status(422).json();
    run_remedies(refusal["detail"].as_str().unwrap());
    let stored = stack.put_target("t", &stack.toml("")).assert_status(201).json();
    assert_failed(&stack.load("target=t", "id,name\n7,a\n"), &["permission denied", "t_id_seq"]);
    for warning in stored["warnings"].as_array().unwrap() {
        run_remedies(warning["message"].as_str().unwrap());
    }
    stack.load("target=t", "id,name\n7,a\n");
    stack.load("target=t", "name\nb\n");
    assert_eq!(stack.rows("select * from t order by 1"), ["7|a", "8|b"]);

    stack.run("alter table t enable row level security, owner to $role");
    let stored = stack.put_target("t", &stack.toml("")).assert_status(200).json();
    assert_eq!(stored["warnings"][0]["code"], "policies_bypassed");
}

#[test]
fn apply_refuses_a_wrong_role_setting_or_allowance() {
    let stack = Stack::start("create table t (id int primary key)");
    for (line, words) in [
        ("role = 'none'", "CREATE ROLE"),
        ("settings.statement_timeout = 0", "Longshore's own"),
        ("settings.ROLE = 'postgres'", "Longshore's own"),
        ("settings.search_path = 'x'", "Longshore's own"),
        ("settings.work_mem = 'lots'", "invalid value"),
        ("settings.'a.b c' = 1", "invalid configuration parameter name"),
        ("settings.app.user = 1", "in quotes"),
        ("settings.'app.user' = { param = 'user' }", "params"),
        ("allow = ['retruning']", "\"returning\""),
        ("allow = ['dry_run']", "Anyone"),
    ] {
        stack
            .put_target("t", &format!("name = 't'\ntable = 't'\n{line}"))
            .assert_problem(422, &["Line 3", words]);
    }
}

#[test]
fn a_grant_revoked_after_acceptance_fails_that_import_alone() {
    let stack = WithRole::serving(
        "ingest,coordinator",
        "create table t (id int primary key); grant all on t to $role",
    );
    stack.target("t", &stack.toml(""));
    let ids = ["chunk", "atomic"].map(|commit| stack.submit(&format!("target=t&commit={commit}"), "id\n1\n"));
    stack.run("revoke select on t from $role");
    let consumer = stack.serve("consumer", &[("LONGSHORE_CONCURRENCY", "1")]);
    for id in ids {
        assert_failed(&stack.wait(&id), &["permission denied"]);
    }
    assert_counts(&stack.load("table=t", "id\n1\n"), &[("inserted", 1)]);
    // A connection left out of step by the refused COPY would fail other work too.
    assert_eq!(consumer.log().matches("the work failed").count(), 2, "{}", consumer.log());
}

#[test]
fn a_role_that_marks_rows_needs_no_delete_and_a_policy_costs_an_expression_key_one_pass() {
    let stack = WithRole::start(
        "create sequence calls; create function folded(text) returns text immutable language plpgsql as
             $$ begin perform nextval('public.calls'); return lower($1); end $$;
         create table t (tenant int, email text, n int, gone timestamptz) with (autovacuum_enabled = off);
         create unique index on t (tenant, folded(email)); analyze t;
         insert into t select tenant, 'U' || n from generate_series(1, 500) n, generate_series(7, 8) tenant;
         alter table t enable row level security; create policy own on t using (tenant = current_setting('app.tenant')::int);
         grant select, insert, update on t to $role; grant usage on calls to $role",
    );
    let rest = "key = ['email']\nsoft_delete = 'gone'\ncolumns.tenant.param = 'tenant'";
    stack.target("t", &stack.toml(&format!("{TENANT}{rest}")));
    for (n, options) in [(1, "ordered=true"), (2, "ordered=false")] {
        stack.run("delete from t where email like 'u%'; select setval('calls', 1)");
        let file: String = (491..511).rev().map(|id| format!("u{id},{n}\n")).collect();
        let import = stack.load(&format!("target=t&param.tenant=7&{options}"), format!("email,n\n{file}"));
        assert_counts(&import, &[("inserted", 10), ("updated", 10)]);
        // A pass for each record would make 10,000.
        let calls = stack.rows("select last_value from calls")[0].parse::<u32>().unwrap();
        assert!(calls < 3000, "{calls} calls with {options}");
    }
    let mirror = stack.load("target=t&param.tenant=7&mode=mirror&max_deletes=999", "email\nu1\n");
    assert_counts(&mirror, &[("unchanged", 1)]);
    assert_eq!(stack.rows("select tenant, count(gone) from t group by 1 order by 1"), ["7|509", "8|0"]);
}
