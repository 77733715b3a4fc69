//! Where originals are kept, and for how long.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use longshore_tests::{Outcome, Stack};

use super::{IMPORT, command, home, run};
use crate::{PEOPLE, people};

fn originals(store: &Path) -> Vec<PathBuf> {
    fs::read_dir(store.join("originals")).unwrap().map(|file| file.unwrap().path()).collect()
}

#[test]
fn the_users_own_are_private_and_expire_even_if_their_ledger_is_gone() {
    let stack = Stack::migrated(PEOPLE);
    let store = home(&stack).join(".local/state/longshore");
    stack.file("a.csv", people(3));
    run(&stack, IMPORT).assert_code(0);
    let old = originals(&store).remove(0);
    assert_eq!(fs::read_to_string(&old).unwrap(), people(3));
    assert_eq!(fs::metadata(&store).unwrap().permissions().mode() & 0o077, 0);

    stack.sql("drop schema longshore cascade");
    run(&stack, IMPORT).assert_code(0);
    assert_eq!(originals(&store).len(), 2);
    File::open(&old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    run(&stack, IMPORT).assert_code(0);
    assert!(!old.exists() && originals(&store).len() == 2);
}

#[test]
fn an_import_purges_its_own_kind_from_a_named_store_and_no_other() {
    let stack = Stack::start(PEOPLE);
    stack.file("a.csv", people(3));
    let import = || {
        let mut command = command(&stack, IMPORT);
        command.env("LONGSHORE_STORE_URL", format!("file://{}", stack.store().display()));
        Outcome::of(command, b"").assert_code(0).json()["id"].clone()
    };
    let served = stack.load("table=people", people(3))["id"].clone();
    import();
    assert!(originals(&stack.store()).len() == 2 && !home(&stack).exists());

    stack.sql("update longshore.imports set finished_at = now() - interval '1 year'");
    let newest = import();
    let kept = stack.rows("select id from longshore.imports order by created_at");
    assert_eq!(kept, [served.as_str().unwrap(), newest.as_str().unwrap()]);
    assert_eq!((originals(&stack.store()).len(), stack.count("longshore.staging_cache")), (2, 1));
}
