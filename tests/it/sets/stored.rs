//! Sets that are stored as targets, for clients and tenants.

use longshore_tests::{Response, Stack, assert_counts, assert_failed, zip};
use serde_json::json;

use crate::scene::assert_refused;
use crate::undo::asking::id;

const SCHEMA: &str = "
    create table teams (id serial primary key, tenant text, name text, unique (tenant, name));
    create table players (tenant text, team_id integer references teams, number integer, name text,
        primary key (tenant, team_id, number));
    create table calls (place serial, name text);
    create function of_teams(import_id uuid, params jsonb) returns void language sql as
        $$ insert into calls (name) values ('teams') $$;
    create function of_set(import_id uuid, params jsonb) returns void language sql as
        $$ insert into calls (name) values (params ->> 'tenant') $$;";

const TEAMS: &str = "name = 'teams'\ntable = 'teams'\nparams = ['tenant']\nfinalize = 'of_teams'
    key = ['tenant', 'name']\ncolumns.tenant.param = 'tenant'\noptions.mode = 'insert'";

const PLAYERS: &str =
    "name = 'players'\ntable = 'players'\nparams = ['tenant']\ncolumns.tenant.param = 'tenant'
    columns.team_id = { from = 'team', lookup = 'teams' }
    lookups.teams = { table = 'teams', match = 'name', value = 'id', where.tenant.param = 'tenant' }";

const LEAGUE: &str = "name = 'league'\nparams = ['tenant']\nfinalize = 'of_set'\noptions.mode = 'upsert'
    [files]\n'players*.csv' = 'players'\n'teams.csv' = 'teams'";

fn league() -> Stack {
    let stack = Stack::start(SCHEMA);
    [("teams", TEAMS), ("players", PLAYERS), ("league", LEAGUE)]
        .iter()
        .for_each(|(name, text)| stack.target(name, text));
    stack
}

#[test]
fn a_tenants_token_needs_only_the_set_and_its_lookups_find_the_sets_rows() {
    let stack = league();
    stack.sql("insert into teams (tenant, name) values ('other', 'Reds')");
    let grant = json!({"client": "acme", "targets": ["league"], "params": {"tenant": "acme"}});
    let token = Response::to(stack.request("POST", "/v1/tokens").json(&grant)).assert_status(201).json();
    let files = zip(&[
        ("players-1.csv", "team,number,name\nReds,1,Ann\nBlues,1,Bo\n"),
        ("players-2.csv", "team,number,name\nReds,1,Cy\n"),
        ("teams.csv", "name\nReds\nBlues\n"),
    ]);
    let upload = |query: &str| {
        let request = stack.anonymous("POST", &format!("/v1/imports?{query}"));
        Response::to(request.bearer_auth(token["token"].as_str().unwrap()).body(files.clone()))
    };
    upload("schema=public").assert_status(403);
    upload("target=league&mode=mirror").assert_status(403);
    let load = || stack.wait(id(&upload("target=league").assert_status(202).json()));
    assert_counts(&load(), &[("inserted", 4), ("superseded", 1)]);
    let rows = "select t.tenant, t.name, p.name from players p join teams t on t.id = team_id order by 2";
    assert_eq!(stack.rows(rows), ["acme|Blues|Bo", "acme|Reds|Cy"]);
    assert_eq!(stack.rows("select name from calls order by place"), ["teams", "acme"]);
    assert_counts(&load(), &[("unchanged", 4), ("superseded", 1)]);
}

#[test]
fn a_file_that_fits_no_pattern_is_named_and_a_target_with_no_file_is_left_alone() {
    let stack = league();
    let query = "target=league&param.tenant=a";
    stack.load(query, zip(&[("teams.csv", "name\nReds\n"), ("players.csv", "team,number\nReds,1\n")]));
    let files = zip(&[("teams.csv", "name\nReds\n"), ("readme.txt", "Hello")]);
    assert_failed(&stack.load(query, &files), &["readme.txt", "unknown_files"]);
    let passed = stack.load(&format!("{query}&unknown_files=ignore&mode=mirror"), &files);
    assert_counts(&passed, &[("unchanged", 1)]);
    assert!(passed["warnings"].to_string().contains("readme.txt"), "{passed}");
    assert_eq!(stack.count("players"), 1);
}

#[test]
fn what_a_set_cannot_take_is_refused_by_name() {
    let stack = league();
    stack.target("ids", "name = 'ids'\ntable = 'calls'\noptions.returning = 'place'");
    for (target, words) in [
        ("files.a = 'team'", ["team", "teams"]),
        ("files.a = 'teams'", ["teams", "tenant"]),
        ("files.a = 'league'", ["league", "is a set"]),
        ("files.a = 'ids'", ["ids", "returning"]),
        ("params = ['tenant']\ntable = 'teams'\nfiles.a = 'teams'", ["[files]", "table"]),
    ] {
        assert_refused(&stack, target, &words);
    }
    stack
        .upload("schema=public&returning=id", zip(&[("teams.csv", "name\n")]))
        .assert_problem(422, &["returning"]);
    stack.upload("schema=pubic", zip(&[("teams.csv", "name\n")])).assert_problem(404, &["public"]);
}

#[test]
fn a_mirror_keeps_to_its_tenant_in_a_table_that_has_one_only_by_a_lookup() {
    let stack = league();
    stack.sql(
        "create table kits (team_id integer references teams, colour text, primary key (team_id, colour))",
    );
    let kits = "name = 'kits'\ntable = 'kits'\nparams = ['tenant']\ncolumns.team_id = { from = 'team', lookup = 'teams' }
        lookups.teams = { table = 'teams', match = 'name', value = 'id', where.tenant.param = 'tenant' }";
    stack.target("kits", kits);
    stack.target("league", &format!("{LEAGUE}\n'kits.csv' = 'kits'"));
    let files = |kits: &str| zip(&[("teams.csv", "name\nReds\n"), ("kits.csv", kits)]);
    for tenant in ["a", "b"] {
        stack.load(
            &format!("target=league&param.tenant={tenant}"),
            files("team,colour\nReds,red\nReds,white\n"),
        );
    }
    let mirror = stack.load("target=league&param.tenant=a&mode=mirror", files("team,colour\nReds,red\n"));
    assert_counts(&mirror, &[("unchanged", 2)]);
    assert_eq!(
        stack.rows("select tenant, colour from kits join teams on id = team_id order by 1, 2"),
        ["a|red", "b|red", "b|white"]
    );
}
