//! An undo deletes the names that its import created, while another import may have looked them up.

use longshore_tests::{Response, assert_counts, until};

use crate::scene::{Scene, faults};

const SCHEMA: &str = "
    create table kinds (id serial primary key, name text not null unique);
    create table items (tenant integer, code integer, kind_id integer references kinds, primary key (tenant, code))";
const TARGET: &str = "
    table = 'items'
    params = ['tenant']
    columns = { tenant = { param = 'tenant' }, kind_id = { from = 'kind', lookup = 'kind' } }
    lookups.kind = { table = 'kinds', match = 'name', value = 'id', missing = 'create' }";
const FILE: &str = "code,kind\n1,nut\n";

#[test]
fn a_record_lands_though_an_undo_deletes_the_name_that_it_has_looked_up() {
    let scene = Scene::on(SCHEMA, TARGET);
    let first = scene.stack.load("target=t&param.tenant=1", FILE);
    let mut undo = None;

    let second = scene.load("param.tenant=2", FILE, r#"COPY "public"."items""#, |stack| {
        let path = format!("/v1/imports/{}/undo", first["id"].as_str().unwrap());
        let id = Response::to(stack.request("POST", &path)).assert_status(202).json()["id"].clone();
        let id = undo.insert(id.as_str().unwrap().to_owned());
        until("the undo ends, or waits for the import", || {
            let waiting = "pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
            !stack.import(id)["finished_at"].is_null() || stack.count(waiting) > 0
        });
    });
    assert_eq!(faults(&scene.stack, &second), [""; 0]);
    assert_counts(&scene.stack.wait(&undo.unwrap()), &[("updated", 1)]);
    assert_eq!(
        scene.stack.rows("select tenant, name from items join kinds on kinds.id = kind_id"),
        ["2|nut"]
    );
}
