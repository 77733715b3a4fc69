//! Files in which so many records are refused that a trial on the server finds them.

use longshore_tests::{Import, Stack, assert_counts};
use serde_json::Value;

use crate::scene::{Scene, with_target};

/// `attempts` counts every statement that reaches the table with more than one row, rolled back or not.
const SCHEMA: &str = "
    create table secrets (word text); insert into secrets values ('swordfish');
    create table t (id int primary key, tenant int default 1, code int unique, note text default 'it''s a \\ $$ {default}',
                    changed_at timestamptz, i int);
    create function judge() returns trigger language plpgsql as $$ begin
        if new.note = 'raise' then raise 'no % here', new.id; end if;
        if new.note = 'custom' then raise 'custom' using errcode = 'XY001'; end if;
        if new.note = 'leak' then perform word::int from secrets; end if;
        if new.note = 'leak in raise' then raise '%', (select word::int from secrets); end if;
        if new.note = 'nested' then insert into t (id) values (null); end if;
        return new;
    end $$;
    create trigger judge before insert or update on t for each row execute function judge();
    create sequence attempts;
    create function count_attempt() returns trigger language plpgsql security definer as $$ begin
        if current_query() not like 'DO %' then perform nextval('attempts'); end if;
        return null;
    end $$;
    create trigger count_attempt before insert or update on t execute function count_attempt();";
const TARGET: &str = "table = 't'\nparams = ['tenant']\n[columns.tenant]\nparam = 'tenant'\n[columns.changed_at]\nnow = 'change'";
const QUERY: &str = "target=t&param.tenant=1";

fn file(count: u32, line: impl Fn(u32) -> String) -> String {
    (1..=count).fold("id,code,note\n".to_owned(), |file, id| format!("{file}{id},{}\n", line(id)))
}

fn attempts(stack: &Stack) -> u32 {
    stack.rows("select last_value from attempts")[0].parse().unwrap()
}

/// All that an import leaves behind, but for its ids and times.
fn outcome(stack: &Stack, import: &Import) -> (Value, Vec<Value>, Vec<String>) {
    let rows = stack.rows("select id, tenant, code, note, changed_at is null from t order by id");
    let reject = |r: &Value| {
        Value::from_iter(["line", "code", "column", "constraint", "message"].map(|name| r[name].clone()))
    };
    (import["counts"].clone(), stack.rejects(import).iter().map(reject).collect(), rows)
}

#[test]
fn the_outcome_is_that_of_one_record_at_a_time_in_a_few_attempts() {
    let stored = "truncate t; insert into t (id, code) select n, 1000 + n from generate_series(1, 300, 3) n";
    let notes = ["raise", "custom", "leak", "nested"];
    let line = |id: u32| match id % 20 {
        kind @ 0..=3 => format!("{id},{}", notes[kind as usize]),
        // An earlier record's, a stored row's that a later record gives up, and one that an earlier record was refused.
        7 => format!("{},fine", id - 1),
        11 => "1298,fine".to_owned(),
        5 => format!("{},fine", id - 2),
        _ => format!("{id},fine"),
    };
    let stack = with_target(SCHEMA, TARGET);
    stack.sql(stored);
    let before = attempts(&stack);
    let together = outcome(&stack, &stack.load(QUERY, file(300, line)));
    let spent = attempts(&stack) - before;
    stack.sql(stored);
    let apart =
        outcome(&stack, &stack.load(&format!("{QUERY}&chunk_records=1&concurrency=1"), file(300, line)));
    assert_eq!(together, apart);
    assert_eq!(together.1.len(), 90);
    assert!(spent < 45, "{spent} attempts");
    assert!(!format!("{together:?}").contains("swordfish"));
}

#[test]
fn an_error_that_only_seems_raised_keeps_its_value_to_itself() {
    let stack = with_target(SCHEMA, TARGET);
    let note = |id| {
        if id == 90 {
            "leak in raise"
        } else if id % 5 == 0 {
            "raise"
        } else {
            "fine"
        }
    };
    let import = stack.load(QUERY, file(100, |id| format!("{id},{}", note(id))));
    assert_counts(&import, &[("inserted", 80), ("rejected", 20)]);
    assert!(!format!("{:?}", stack.rejects(&import)).contains("swordfish"));
}

#[test]
fn a_record_is_not_refused_for_one_that_a_deferred_constraint_keeps_out() {
    let deferred = "create table notes (note text primary key); insert into notes values ('fine');
                    alter table t add foreign key (note) references notes deferrable initially deferred";
    let stack = with_target(&format!("{SCHEMA} {deferred}"), TARGET);
    let line = |id| match id {
        91 => "7000,dangling".to_owned(),
        92 => "7000,fine".to_owned(),
        _ => format!("{id},{}", if id % 5 == 0 { "raise" } else { "fine" }),
    };
    assert_counts(&stack.load(QUERY, file(100, line)), &[("inserted", 79), ("rejected", 21)]);
    assert_eq!(stack.rows("select id from t where code = 7000"), ["92"]);
}

#[test]
fn a_key_that_an_application_inserts_just_before_the_trial_is_updated() {
    let scene = Scene::on(SCHEMA, TARGET);
    let file = file(100, |id| format!("{id},{}", if id % 5 == 0 { "raise" } else { "fine" }));
    let import = scene.load("param.tenant=1", &file, "SAVEPOINT trial", |stack| {
        stack.sql("insert into t (id, note) values (99, 'theirs')");
    });
    assert_counts(&import, &[("inserted", 79), ("updated", 1), ("rejected", 20)]);
    assert_eq!(scene.stack.rows("select note from t where id = 99"), ["fine"]);
}

#[test]
fn a_role_that_may_not_use_plpgsql_gets_the_same_rejects() {
    let stack = Stack::start(SCHEMA);
    let role = &stack.name;
    stack.sql(&format!("create role {role}; grant all on t to {role}"));
    stack.target("t", &format!("name = 't'\nrole = '{role}'\n{TARGET}"));
    let file = file(100, |id| format!("{id},{}", if id % 5 == 0 { "raise" } else { "fine" }));
    for step in ["select", "truncate t; revoke usage on language plpgsql from public"] {
        stack.sql(step);
        assert_counts(&stack.load(QUERY, &file), &[("inserted", 80), ("rejected", 20)]);
    }
    stack.sql(&format!("drop owned by {role}; drop role {role}"));
}

#[test]
fn rows_that_an_after_trigger_accepts_only_together_are_not_tried_apart() {
    let pairs = "create function paired() returns trigger language plpgsql as $$ begin
                     if new.note = 'half' and not exists (select from t where id = new.id # 1) then raise 'alone'; end if;
                     return null;
                 end $$;
                 create trigger paired after insert on t for each row execute function paired()";
    let stack = with_target(&format!("{SCHEMA} {pairs}"), TARGET);
    let note = |id| {
        if id < 6 {
            "raise"
        } else if (200..300).contains(&id) {
            "half"
        } else {
            "fine"
        }
    };
    let import = stack.load(QUERY, file(300, |id| format!("{id},{}", note(id))));
    // Halving may part one pair.
    assert!(import["counts"]["rejected"].as_u64().unwrap() < 10, "{import}");
}

#[test]
fn refusals_that_only_the_server_can_tell_apart_take_few_attempts_once_one_is_known() {
    let audit = "create table audit (id int); create function audit() returns trigger language plpgsql security definer as $$ begin
                     if new.note = 'late' then raise 'too late' using errcode = 'invalid_parameter_value'; end if;
                     insert into audit values (new.id); return null;
                 end $$;
                 create trigger audit after insert on t for each row execute function audit();
                 alter table t enable row level security; create policy own on t using (true) with check (note <> 'barred')";
    let stack = Stack::start(&format!("{SCHEMA} {audit}"));
    let role = &stack.name;
    stack.sql(&format!("create role {role}; grant all on t to {role}"));
    stack.target("t", &format!("name = 't'\nrole = '{role}'\n{TARGET}"));
    for (bad, code) in [("late", "trigger"), ("barred", "policy")] {
        stack.sql("truncate t; alter sequence attempts restart");
        let import =
            stack.load(QUERY, file(1000, |id| format!("{id},{}", if id % 5 == 0 { bad } else { "fine" })));
        assert_counts(&import, &[("inserted", 800), ("rejected", 200)]);
        assert!(stack.rejects(&import).iter().all(|reject| reject["code"] == code));
        assert!(attempts(&stack) < 60, "{} attempts for {bad}", attempts(&stack));
    }
    stack.sql(&format!("drop owned by {role}; drop role {role}"));
}
