//! A backup taken in the middle of an import, as the operations page takes it.

use longshore_tests::{Servers, Stack, assert_counts, until};

use super::{Page, run};
use crate::people;

/// The file has no key, so a chunk that landed twice would show. A restore renumbers the domain and the columns.
const LOG: &str = "create domain years as integer;
    create table people (gone text, entry serial primary key, id integer, name text, age years);
    alter table people drop gone";

#[test]
fn a_restored_import_goes_on_and_lands_each_record_once() {
    let (page, backups) = (Page::read("docs/operations.md"), tempfile::tempdir().unwrap());
    let follow = |stack: &Stack, words: &str| {
        let script = page.block("sh", words).replace("/var/lib/longshore", stack.store().to_str().unwrap());
        run(stack, &format!("cd {}\n{script}", backups.path().display())).assert_code(0);
    };

    let lost = Stack::start(LOG);
    let mut gate = lost.gate("people", "new.id = 45");
    let committing = lost.submit("table=people&chunk_records=10&concurrency=1", people(100));
    gate.until_reached();
    let behind = lost.submit("table=people&chunk_records=10", people(20));
    until("the second is staged", || lost.import(&behind)["progress"]["staged"] == 20);
    follow(&lost, "pg_dump");
    drop((gate, lost));

    let restored = Stack::on(Servers::shared());
    follow(&restored, "pg_restore");
    assert_eq!(restored.count("people"), 40);
    restored.serve("ingest,consumer,coordinator", &[]);
    assert_counts(&restored.wait(&committing), &[("inserted", 100)]);
    assert_counts(&restored.wait(&behind), &[("inserted", 20)]);
    assert_eq!(restored.rows("select count(*), count(distinct id) from people"), ["120|100"]);
    assert_eq!(restored.get(&format!("/v1/imports/{committing}/original")).text(), people(100));
    // Its journal has the pages from before the backup, and those from after the restore.
    let undo = crate::watch::post(&restored, &committing, "undo?dry_run=true").assert_status(202).json();
    assert_counts(&restored.wait(undo["id"].as_str().unwrap()), &[("updated", 100)]);
}
