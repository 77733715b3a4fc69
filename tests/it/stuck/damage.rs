//! Rows of Longshore's own tables that cannot be read.

use longshore_tests::{Stack, assert_counts, until};

use crate::watch::{ALL_ROLES, QUICK_POLL};
use crate::{PEOPLE, people};

#[test]
fn a_damaged_import_fails_and_the_next_into_its_table_runs() {
    let stack = Stack::migrated(PEOPLE);
    let damages = [
        "update longshore.imports set options = '{\"mode\": 7}' where id = 'ID'",
        "update longshore.imports set tally = '[]', warnings = '7' where id = 'ID'",
        "update longshore.plans set plan = '{' where import_id = 'ID'",
        // A rule that is passed over would give wrong rows.
        "update longshore.imports set options = '{\"new_rule\": true}' where id = 'ID'",
        "update longshore.plans set plan = jsonb_set(plan::jsonb, '{nodes,0,new_rule}', '1') where import_id = 'ID'",
        "delete from longshore.plans where import_id = 'ID'",
        "insert into longshore.tallies (import_id, tally) values ('ID', '{\"staged\": \"many\"}')",
    ];
    let ingest = stack.serve("ingest", &[]);
    let ids = damages.map(|_| stack.submit("table=people", people(1)));
    ingest.kill();
    for (damage, id) in damages.iter().zip(&ids) {
        stack.sql(&damage.replace("ID", id));
    }
    stack.sql("update longshore.imports set cutter_until = null");
    stack.serve(ALL_ROLES, &[QUICK_POLL]);
    assert_counts(&stack.load("table=people", people(3)), &[("inserted", 3)]);
    let ends =
        stack.rows("select status, error ->> 'code' from longshore.imports order by created_at limit 7");
    assert_eq!(ends, ["failed|unreadable_import"; 7]);
}

#[test]
fn a_damaged_message_or_report_hides_no_other() {
    let stack = Stack::start(&format!(
        "{PEOPLE} insert into longshore.outbox (letter) values ('7');
         insert into longshore.processes values (gen_random_uuid(), '7', now() + interval '1 hour')"
    ));
    assert_counts(&stack.load("table=people&chunk_records=1", people(3)), &[("inserted", 3)]);
    until("the others have been sent", || stack.rows("select letter from longshore.outbox") == ["7"]);
}
