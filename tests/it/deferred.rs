//! Constraints that are not checked as each row is written: deferred ones, and those never validated.

use longshore_tests::{Stack, assert_counts};

#[test]
fn a_bad_record_does_not_sink_two_that_swap_a_deferrable_unique_value() {
    let stack = Stack::start(
        "create table t (id int primary key, seat int unique deferrable);
         insert into t values (1, 1), (2, 2), (3, 3);
         create function refuse() returns trigger language plpgsql as $$ begin raise 'no'; end $$;
         create trigger refuse before update on t for each row when (new.seat = 9) execute function refuse()",
    );
    let import = stack.load("table=t", "id,seat\n1,3\n2,9\n3,1\n");
    assert_counts(&import, &[("updated", 2), ("rejected", 1)]);
    assert_eq!(stack.rows("select * from t order by 1"), ["1|3", "2|2", "3|1"]);
    let import = stack.load("table=t", "id,seat\n4,7\n5,7\n6,2\n");
    assert_eq!(stack.rejected_lines(&import), [3, 4]);
}

#[test]
fn an_old_reference_that_was_never_validated_does_not_reject_its_row() {
    for parent in ["kinds", "t"] {
        let stack = Stack::start(&format!(
            "create table kinds (id int primary key);
             create table t (id int primary key, kind int, name text);
             insert into t values (1, 70, 'old'), (2, 80, 'old');
             alter table t add foreign key (kind) references {parent} not valid"
        ));
        let import = stack.load("table=t", "id,kind,name\n1,70,new\n2,90,new\n");
        assert_eq!(stack.rejected_lines(&import), [3], "{parent}");
        assert_eq!(stack.rows("select * from t order by 1"), ["1|70|new", "2|80|old"]);
    }
}
