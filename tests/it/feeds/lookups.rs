//! Lookups by several columns, on views, with IS NULL, and within the same file.

use longshore_tests::{Stack, assert_counts};
use serde_json::json;

use crate::scene::{Scene, assert_refused, assert_rows, faults, with_target};

const PLACES: &str = "
    create table places (id serial primary key, city text, zone int, closed_at date default '2020-01-01');
    insert into places (city, zone, closed_at) values
        ('Paris', 1, null), ('Paris', 2, null), ('Paris', 2, '2020-01-01'), ('Oslo', null, null), (null, 9, null);
    create view open_places as select * from places where closed_at is null;
    create materialized view listed_places as select * from open_places;
    create table shops (code text primary key, place_id int references places);
    create table rents (place_id int primary key references places, rent int);";
const PLACE: &str = "columns.place_id = { from = ['City', 'Zone'], lookup = 'place' }
    [lookups.place]\nmatch = ['city', 'zone']\nvalue = 'id'";
const OPEN: &str = "table = 'places'\nwhere.closed_at.null = true";
const SHOPS: &str = "code,City,Zone\na,Paris,2\nb,Oslo,\nc,,9\nd,,\ne,Paris,\nf,PARIS,1\ng,paris,\n";

#[test]
fn a_name_may_have_several_parts() {
    let stack = Stack::start(PLACES);
    let found = ["a|2", "b|4", "c|5", "d|NULL"];
    for (lookup, rest) in [
        (OPEN, &[][..]),
        ("table = 'open_places'\nignore_case = true", &["f|1"]),
        ("table = 'listed_places'\nmissing = 'null'", &["e|NULL", "f|NULL", "g|NULL"]),
        (&format!("{OPEN}\nmissing = 'create'\nignore_case = true"), &["e|6", "f|1", "g|6"]),
    ] {
        stack.sql("truncate shops");
        stack.target("t", &format!("name = 't'\ntable = 'shops'\n{PLACE}\n{lookup}"));
        let import = stack.load("target=t", SHOPS);
        assert_eq!(stack.rows("select * from shops order by 1"), [&found, rest].concat(), "{lookup}");
        if lookup == OPEN {
            let message = stack.rejects(&import)[0]["message"].to_string();
            assert!(message.contains(r#"(city \"Paris\", zone NULL) matches no row"#), "{message}");
        }
    }
    assert_eq!(stack.rows("select * from places where id > 5"), ["6|Paris|NULL|NULL"]);
}

#[test]
fn a_name_of_several_parts_may_be_a_mirrors_key() {
    let stack = with_target(PLACES, &format!("table = 'rents'\n{PLACE}\n{OPEN}\nignore_case = true"));
    stack.sql("insert into rents values (1, 1), (4, 1)");
    let import = stack
        .load("target=t&mode=mirror&max_deletes=1", "City,Zone,rent\noslo,,2\n,9,3\nOslo,,4\nParis,2,5\n");
    assert_counts(&import, &[("inserted", 2), ("updated", 1), ("superseded", 1)]);
    // Its zone is unreadable, not NULL, so it does not repeat the first record.
    let import = stack.load("target=t", "City,Zone,rent\nOslo,,6\nOslo,x,7\n,,8\n");
    assert_eq!(faults(&stack, &import), ["2 invalid_value place_id", "3 null_key place_id"]);
    assert_eq!(stack.rows("select * from rents order by 1"), ["2|5", "4|6", "5|3"]);
}

#[test]
fn a_lookup_that_cannot_work_is_refused() {
    let stack = Stack::start(PLACES);
    let (one, several) = ("table = 'places'\nmatch = 'city'", "table = 'places'\nmatch = ['city', 'zone']");
    let both = "from = ['City', 'Zone']";
    for (column, lookup, words) in [
        ("from = 'City'", several, "matches 2 columns, and from names 1"),
        (both, one, "A list in from"),
        (&format!("{both}, default = 'Oslo'"), several, "default is for one name"),
        ("sql = '1'", several, "sql is for one name"),
        (
            both,
            &format!("{several}\nsynonyms = {{ table = 'shops', match = 'code', value = 'place_id' }}"),
            "synonym",
        ),
        ("from = 'City'", "table = 'open_places'\nmatch = 'city'\nmissing = 'create'", "is a view"),
        (
            "from = 'City'",
            &format!("{one}\nmissing = 'create'\nwhere.zone.null = false"),
            "Give it in create",
        ),
        ("from = 'City'", &format!("{one}\nwhere.zone.null = 'yes'"), "null = true"),
    ] {
        let column = format!("columns.place_id = {{ lookup = 'place', {column} }}");
        assert_refused(
            &stack,
            &format!("table = 'shops'\n{column}\n[lookups.place]\nvalue = 'id'\n{lookup}"),
            &[words],
        );
    }
    assert_refused(&stack, "table = 'open_places'", &["is not an ordinary table"]);
    stack.target("t", &format!("name = 't'\ntable = 'shops'\n{PLACE}\n{OPEN}"));
    stack.upload("target=t&map.place_id=Town", SHOPS).assert_problem(400, &["several fields"]);
}

const MANAGER: &str = "key = ['code']\ncolumns.manager_id = { from = 'manager', lookup = 'manager' }
    [lookups.manager]\nvalue = 'id'";
const BY_CODE: &str = "table = 'staff'\nmatch = 'code'";
const CHART: &str = "select s.code, m.code from staff s left join staff m on m.id = s.manager_id order by 1";

fn staff(id: &str, manager: &str) -> String {
    format!(
        "drop table if exists staff cascade;
         create table staff (id {id} primary key, code text not null unique, name text, pay int check (pay > 0),
                             tag text generated always as (code) stored, manager_id {manager});
         create view everyone as select id, code from staff;"
    )
}

fn set_lookup(stack: &Stack, lookup: &str) {
    stack.target("t", &format!("name = 't'\ntable = 'staff'\n{MANAGER}\n{lookup}"));
}

#[test]
fn chains_and_cycles_land_in_any_order() {
    let stack = Stack::start("");
    let file =
        "code,manager,pay\ndev,cto,1\nx,y,1\nlow,mid,1\ncto,ceo,1\nmid,bad,1\nbad,ceo,0\ny,x,1\nceo,ceo,1\n";
    for (id, manager, lookup) in [
        ("serial", "int not null references staff", BY_CODE),
        ("int generated always as identity", "bigint", BY_CODE),
        ("uuid default gen_random_uuid()", "uuid references staff", "table = 'everyone'\nmatch = 'code'"),
    ] {
        stack.sql(&staff(id, manager));
        set_lookup(&stack, lookup);
        for (options, outcome) in [("dry_run=true", "inserted"), ("", "inserted"), ("", "unchanged")] {
            let import = stack.load(&format!("target=t&{options}"), file);
            assert_counts(&import, &[(outcome, 5), ("rejected", 3)]);
            assert_eq!(
                faults(&stack, &import),
                ["3 unknown_name manager_id", "5 unknown_name manager_id", "6 check pay"]
            );
            assert_eq!(import["lookups"]["manager"], json!({"matched": 5, "created": 0, "missing": 0}));
        }
        assert_eq!(stack.rows(CHART), ["ceo|ceo", "cto|ceo", "dev|cto", "x|y", "y|x"], "{id}");
    }
}

#[test]
fn a_name_is_missing_only_once_the_whole_file_has_been_tried() {
    let stack = Stack::start("");
    let file = "code,manager,pay\nlow,mid,1\nmid,bad,1\nb,a,1\na,nobody,1\nbad,,0\n";
    let nulled = ["a|NULL", "b|a", "low|mid", "mid|NULL"];
    let created = ["a|nobody", "b|a", "bad|NULL", "low|mid", "mid|bad", "nobody|NULL"];
    for (lookup, chart, counts) in [
        ("match = 'code'\nmissing = 'null'", &nulled[..], [2, 0, 2]),
        ("match = 'tag'\nmissing = 'null'", &nulled, [2, 0, 2]),
        ("match = 'code'\nmissing = 'create'", &created, [2, 2, 0]),
    ] {
        stack.sql(&staff("serial", "int references staff"));
        set_lookup(&stack, &format!("table = 'staff'\n{lookup}"));
        let import = stack.load("target=t", file);
        assert_counts(&import, &[("inserted", 4), ("rejected", 1)]);
        assert_eq!(stack.rows(CHART), chart, "{lookup}");
        let [matched, created, missing] = counts;
        assert_eq!(
            import["lookups"]["manager"],
            json!({"matched": matched, "created": created, "missing": missing})
        );
    }
    // A mirror would delete the row that it created.
    let mirrored = stack.load("target=t&mode=mirror&max_deletes=9", "code,manager\na,\nb,a\nc,stranger\n");
    assert_eq!(faults(&stack, &mirrored), ["3 unknown_name manager_id"]);
    assert_eq!(stack.rows(CHART), ["a|NULL", "b|a"]);
}

#[test]
fn a_name_means_the_row_that_has_it_once_the_file_is_written() {
    let stack = Stack::start(&staff("serial", "int references staff"));
    set_lookup(&stack, "table = 'staff'\nmatch = 'name'");
    stack.sql("insert into staff (code, name) values ('1', 'Ann'), ('2', 'Bob'), ('3', 'Cy')");
    let file = "code,name,manager\na,,Ann\nb,,Bob\nc,,Cy\nd,,Rob\n2,Rob,\n4,Ann,\n3,Cyril,\n5,Cy,\n";
    for _ in 0..2 {
        let import = stack.load("target=t", file);
        assert_eq!(faults(&stack, &import), ["1 ambiguous_name manager_id", "2 unknown_name manager_id"]);
        assert_eq!(stack.rows(CHART)[5..], ["c|5", "d|2"]);
    }
}

#[test]
fn a_name_in_the_file_is_found_however_it_and_its_id_are_made() {
    let stack = Stack::start("");
    let (by_code, plain) = ("key = ['code']\nlookups.manager.match = 'code'", "from = 'manager'");
    let file = "code,manager\nc,b\nb,a\na,a\n";
    for (id, rest, column, file) in [
        ("int", by_code, plain, "id,code,manager\n7,c,b\n8,b,a\n9,a,a\n"),
        (
            "serial",
            &format!("{by_code}\nlookups.manager.ignore_case = true"),
            plain,
            "code,manager\nc,B\nb,A\na,a\n",
        ),
        (
            "serial",
            &format!("{by_code}\nfields.manager = {{}}"),
            "sql = 'lower(manager)'",
            "code,manager\nc,B\nb,A\na,a\n",
        ),
        ("serial", by_code, "from = 'manager', default = 'a'", "code,manager\nc,b\nb,\na,\n"),
        ("serial", "key = ['manager_id', 'code']\nlookups.manager.match = 'code'", plain, file),
        (
            "serial",
            "key = ['code']\nlookups.manager.match = ['name', 'code']",
            "from = ['team', 'manager']",
            "code,name,team,manager\nc,x,,b\nb,,x,a\na,x,x,a\n",
        ),
    ] {
        stack.sql(&format!(
            "{} create unique index on staff (manager_id, code)",
            staff(id, "int references staff")
        ));
        stack.target(
            "t",
            &format!(
                "name = 't'\ntable = 'staff'\n{rest}\nlookups.manager.table = 'staff'\nlookups.manager.value = 'id'
                 columns.manager_id = {{ lookup = 'manager', {column} }}"
            ),
        );
        assert_counts(&stack.load("target=t", file), &[("inserted", 3)]);
        assert_counts(&stack.load("target=t&mode=mirror", file), &[("unchanged", 3)]);
        assert_eq!(stack.rows(CHART), ["a|a", "b|a", "c|b"], "{rest} {column}");
    }
}

#[test]
fn a_row_that_the_application_adds_meanwhile_keeps_its_id() {
    let scene = Scene::on(&staff("serial", "int"), &format!("table = 'staff'\n{MANAGER}\n{BY_CODE}"));
    let import = scene.load("", "code,manager\ndev,cto\ncto,\n", "SAVEPOINT attempt", |stack| {
        stack.sql("insert into staff (id, code) values (70, 'cto')");
    });
    assert_counts(&import, &[("inserted", 1), ("unchanged", 1)]);
    assert_eq!(scene.stack.rows("select manager_id from staff where code = 'dev'"), ["70"]);
}

#[test]
fn a_mirror_finds_no_row_that_it_deletes() {
    let stack = Stack::start("");
    for manager in ["int references staff", "int"] {
        stack.sql(&staff("serial", manager));
        set_lookup(&stack, "table = 'staff'\nmatch = 'name'\nmissing = 'null'");
        stack.load("target=t", "code,name,manager\na,,Ann\nb,,Bob\n1,Ann,\n2,Bob,\n");
        let import =
            stack.load("target=t&mode=mirror&max_deletes=2", "code,name,manager\na,,Ann\nb,,Bob\n3,Ann,\n");
        assert_rows(&import, "staff", [1, 2, 2]);
        assert_eq!(stack.rows(CHART), ["3|NULL", "a|3", "b|NULL"]);
    }
}

#[test]
fn a_long_chain_takes_a_few_statements() {
    let stack = Stack::start(&staff("serial", "int references staff"));
    stack.sql(
        "create sequence statements;
         create function tick() returns trigger language plpgsql as $$ begin perform nextval('statements'); return null; end $$;
         create trigger tick before insert or update on staff execute function tick()",
    );
    // Its statistics say that no row is within the lookup's `where`.
    stack.sql("insert into staff (code, name) select n, n from generate_series(1, 500) n; analyze staff");
    set_lookup(&stack, &format!("{BY_CODE}\nwhere.name.null = true"));
    let lines: String =
        (0..40_000).map(|n| format!("s{n},s{},{}\n", (n + 1).min(39_999), i32::from(n != 999))).collect();
    let import = stack.load("target=t", format!("code,manager,pay\n{lines}"));
    assert_counts(&import, &[("inserted", 39_000), ("rejected", 1_000)]);
    let linked =
        "staff s join staff m on m.id = s.manager_id and m.code = 's' || ltrim(s.code, 's')::int + 1";
    assert_eq!(stack.count(linked), 38_999);
    assert_eq!(stack.rows("select last_value from statements"), ["3"]);
}

#[test]
fn children_and_their_parents_name_each_other_within_a_tenant() {
    let stack = with_target(
        "create table projects (id serial primary key, tenant int, code text, first_id int, unique (tenant, code));
         create table tasks (id serial primary key, tenant int, project_id int references projects, code text,
                             after_id int references tasks, unique (project_id, code));
         alter table projects add foreign key (first_id) references tasks deferrable",
        "table = 'projects'\nparams = ['tenant']\ncolumns.tenant.param = 'tenant'
         columns.first_id = { from = 'first', lookup = 'task' }
         lookups.task = { table = 'tasks', match = 'code', value = 'id', where.tenant.param = 'tenant' }
         [children.tasks]\ntable = 'tasks'\ncolumns.tenant.param = 'tenant'
         columns.after_id = { from = 'after', lookup = 'task' }",
    );
    let file = |first_task: &str| {
        format!(
            r#"{{"code": "p", "first": "b", "tasks": [{first_task}, {{"code": "b", "after": "c"}}]}}
               {{"code": "q", "first": "c", "tasks": [{{"code": "c", "after": null}}]}}"#
        )
    };
    for tenant in [1, 2] {
        let import =
            stack.load(&format!("target=t&param.tenant={tenant}"), file(r#"{"code": "a", "after": "b"}"#));
        assert_counts(&import, &[("inserted", 2)]);
    }
    let import = stack.load("target=t&param.tenant=2", file(r#"{"code": "a", "after": "n"}, {"code": "n"}"#));
    assert_rows(&import, "tasks", [1, 1, 0]);
    assert_eq!(
        stack.rows("select t.tenant, t.code, a.code from tasks t join tasks a on a.id = t.after_id and a.tenant = t.tenant order by 1, 2"),
        ["1|a|b", "1|b|c", "2|a|n", "2|b|c"]
    );
    assert_eq!(stack.count("projects p join tasks t on t.id = p.first_id and t.project_id = p.id"), 4);
}

#[test]
fn a_file_too_large_for_one_batch_lands_backwards_under_a_role() {
    let stack = Stack::start(&staff("int generated always as identity", "int references staff"));
    let role = &stack.rows("select 'hr_' || current_database()")[0];
    stack.sql(&format!("create role {role}; grant select, insert, update on staff to {role}"));
    let target = format!("role = '{role}'\ntable = 'staff'\n{MANAGER}\ntable = 'everyone'\nmatch = 'code'");
    assert_refused(&stack, &target, &["GRANT SELECT", "everyone"]);
    stack.sql(&format!("grant select on everyone to {role}"));
    stack.target("t", &format!("name = 't'\n{target}"));
    let name = "x".repeat(10_000);
    let lines: String = (0..2_800).map(|n| format!("{n},{},{name}\n", (n + 1).min(2_799))).collect();
    assert_counts(&stack.load("target=t", format!("code,manager,name\n{lines}")), &[("inserted", 2_800)]);
    assert_eq!(
        stack.count("staff s join staff m on m.id = s.manager_id and m.code::int = s.code::int + 1"),
        2_799
    );
    stack.sql(&format!("drop owned by {role}; drop role {role}"));
}

#[test]
fn a_name_that_lacks_a_part_changes_no_link() {
    let stack = with_target(PLACES, &format!("table = 'shops'\n{PLACE}\n{OPEN}\nmissing = 'null'"));
    stack.sql("insert into shops values ('a', 1), ('b', 1), ('c', 1)");
    for (options, file) in [
        ("blank=keep", "code,City,Zone\na,Oslo,\nb,,9\nc,,\n"),
        ("", "{\"code\": \"a\", \"City\": \"Oslo\"}\n{\"code\": \"b\", \"Zone\": null}\n{\"code\": \"c\"}\n"),
    ] {
        let import = stack.load(&format!("target=t&{options}"), file);
        assert_eq!(faults(&stack, &import), ["1 invalid_value place_id", "2 invalid_value place_id"]);
        assert!(stack.rejects(&import)[0]["message"].to_string().contains("Zone"));
        assert_eq!(stack.rows("select * from shops order by 1"), ["a|1", "b|1", "c|1"]);
    }
}

#[test]
fn a_name_that_is_not_written_creates_no_row() {
    let stack = Stack::start(
        "create table brands (id serial primary key, name text unique);
         create table items (sku text primary key, brand_id int references brands)",
    );
    let named = "sku,brand\nset,x\nnull,y\nnew,z\n";
    for (column, file, brands, updated) in [
        ("update = 'never'", named, &["old|set", "z|new"][..], 0),
        ("update = 'if_null'", named, &["old|set", "y|null", "z|new"], 1),
        ("default = 'none'", "sku,brand\nset,\nnull,y\n", &["old|set", "y|null"], 1),
        ("default = 'none'", "sku,brand\nset,\nnew,\n", &["none|new", "old|set"], 0),
    ] {
        stack.sql(
            "truncate brands, items restart identity; insert into brands (name) values ('old');
             insert into items values ('set', 1), ('null', null)",
        );
        stack.target(
            "t",
            &format!(
                "name = 't'\ntable = 'items'\ncolumns.brand_id = {{ from = 'brand', lookup = 'brand', {column} }}
                 lookups.brand = {{ table = 'brands', match = 'name', value = 'id', missing = 'create' }}"
            ),
        );
        let import = stack.load("target=t&blank=keep", file);
        assert_rows(&import, "items", [u64::from(file.contains("new")), updated, 0]);
        let used = "select name, sku from brands b left join items on brand_id = b.id order by 1";
        assert_eq!(stack.rows(used), brands, "{column}");
        assert_eq!(import["lookups"]["brand"]["created"], brands.len() - 1);
    }
}

#[test]
fn a_mirrors_key_may_name_a_new_record() {
    let target = |column: &str| {
        format!(
            "name = 't'\ntable = 'cat'\nkey = ['parent_id', 'name']
             columns.parent_id = {{ from = 'parent', lookup = 'cat' }}
             lookups.cat = {{ table = 'cat', match = '{column}', value = 'id' }}"
        )
    };
    let stack = Stack::start(
        "create table cat (id serial primary key, name text, label text, parent_id int references cat);
         create unique index on cat (coalesce(parent_id, 0), name)",
    );
    stack.target("t", &target("name"));
    let mirror = "target=t&mode=mirror&max_deletes=9";
    assert_rows(&stack.load(mirror, "name,parent\na,\nb,a\nold,a\n"), "cat", [3, 0, 0]);
    assert_rows(&stack.load(mirror, "name,parent\nd,c\na,\nb,a\nc,b\n"), "cat", [2, 0, 1]);
    let tree = "select c.id, c.name, p.name from cat c left join cat p on p.id = c.parent_id order by 2";
    let before = stack.rows(tree);
    // Either would cost a stored row: a misspelt name, and one that an update gives.
    for (column, file) in
        [("name", "name,parent\na,\nb,a\nc,b\nd,typo\n"), ("label", "name,label,parent\na,A,\nb,B,A\n")]
    {
        stack.target("t", &target(column));
        assert_eq!(stack.load(mirror, file)["error"]["code"], "unreadable_key");
        assert_eq!(stack.rows(tree), before);
    }
}

#[test]
fn a_mirror_deletes_a_root_that_children_no_longer_name() {
    let stack = Stack::start("");
    for action in ["", "on delete cascade"] {
        stack.sql(&format!(
            "drop table if exists rel, pr;
             create table pr (id serial primary key, sku text unique);
             create table rel (pr_id int references pr, other_id int references pr {action}, primary key (pr_id, other_id))"
        ));
        stack.target(
            "t",
            "name = 't'\ntable = 'pr'\nlookups.pr = { table = 'pr', match = 'sku', value = 'id' }
             [children.related]\ntable = 'rel'\nsplit = ';'\nparent.pr_id = 'id'
             columns.other_id = { from = '.', lookup = 'pr' }",
        );
        assert_rows(&stack.load("target=t", "sku,related\na,b;c\nb,\nc,\n"), "rel", [2, 0, 0]);
        let import = stack.load("target=t&mode=mirror&max_deletes=1", "sku,related\na,b\nb,\n");
        assert_counts(&import, &[("updated", 1), ("unchanged", 1)]);
        assert_rows(&import, "pr", [0, 0, 1]);
        assert_rows(&import, "rel", [0, 0, 1]);
    }
}

#[test]
fn an_occurrence_offers_the_index_that_is_not_chosen_unasked() {
    let stack = Stack::start("create table lines (memo text, nth int)");
    for index in ["(memo, nth) where nth > 0", "(lower(memo), nth)"] {
        stack.sql(&format!("drop index if exists once; create unique index once on lines {index}"));
        let target = "table = 'lines'\ncolumns.nth.occurrence = true";
        assert_refused(&stack, target, &["once", "give key = ["]);
        stack.target("t", &format!("name = 't'\n{target}\nkey = ['memo', 'nth']"));
    }
}

#[test]
fn a_created_row_may_take_the_time_of_its_write() {
    let posts = "table = 'posts'\n[columns]\ntag_id = { from = 'tag', lookup = 'tag' }\n\
                 [lookups.tag]\ntable = 'tags'\nmatch = 'name'\nvalue = 'id'\nmissing = 'create'\n";
    let stack = with_target(
        "create table tags (id serial primary key, name text unique, note text, created_at timestamp(6) not null,
             updated_at timestamptz not null);
         create table posts (slug text primary key, tag_id int references tags)",
        &format!("{posts}create = {{ created_at.now = 'insert', updated_at.now = 'change' }}"),
    );
    let import = stack.load("target=t&timezone=Asia/Tokyo", "slug,tag\na,red\nb,red\nc,big\n");
    assert_counts(&import, &[("inserted", 3)]);
    let tags = "select name, created_at at time zone 'Asia/Tokyo' = updated_at,
                       updated_at between now() - interval '10 minutes' and now() from tags order by 1";
    assert_eq!(stack.rows(tags), ["big|t|t", "red|t|t"]);

    assert_refused(&stack, posts, &["created_at = { now = \"insert\" }"]);
    assert_refused(&stack, &format!("{posts}create.note.now = 'insert'"), &["Line 10", "this one is text"]);
    assert_refused(&stack, &format!("{posts}create.created_at.now = true"), &["Line 10", "no other key"]);
}

#[test]
fn a_name_too_long_for_a_padded_column_is_merely_unknown() {
    let stack = with_target(
        "create table countries (id int primary key, code char(3) unique); insert into countries values (1, 'US'), (2, 'FRA');
         create table sites (name text primary key, country int)",
        "table = 'sites'\ncolumns.country.lookup = 'country'\n\
         lookups.country = { table = 'countries', match = 'code', value = 'id', missing = 'null' }",
    );
    assert_counts(&stack.load("target=t", "name,country\na,US\nb,FRANCE\nc,FRA\n"), &[("inserted", 3)]);
    assert_eq!(stack.rows("table sites order by 1"), ["a|1", "b|NULL", "c|2"]);
}
