//! `group_by`.

use longshore_tests::{Stack, assert_counts, assert_failed};

use super::{ALL_SETS, example, faults, workouts};

const HEADER: &str = "Date,Workout Name,Exercise Name,Weight,Reps\n";
const STRONG: &str = "target=strong&param.user_id=7";

#[test]
fn groups_are_the_same_at_every_chunk_size() {
    let stack = workouts();
    let (mut file, mut expected) = (HEADER.to_owned(), Vec::new());
    for day in 10..19 {
        // The second run of squats is an exercise of its own.
        for name in ["Squat", "Deadlift", "Squat"].iter().take(day % 3 + 1) {
            for reps in 0..day % 4 + 1 {
                file += &format!("2026-01-{day},\"Two\nlines\",{name},50,{reps}\n");
                expected.push(format!("2026-01-{day}|{name}|{reps}"));
            }
        }
    }
    for size in [1, 2, 7, 1000] {
        stack.sql("delete from sessions");
        assert_counts(&stack.load(&format!("{STRONG}&chunk_records={size}"), &file), &[("inserted", 9)]);
        assert_eq!(stack.rows(ALL_SETS), expected, "in chunks of {size}");
        assert_eq!(stack.count("session_exercises"), 18);
    }
}

#[test]
fn a_bad_row_rejects_its_group() {
    let stack = workouts();
    let rows = "2026-01-01,A,Squat,50,5\n2026-01-01,A,Squat,50,-6\n2026-01-02,B,Squat,,\n\
                2026-01-03,C,Squat,50,5\n2026-01-03,C,Deadlift,heavy,1\n";
    let import = stack.load(STRONG, format!("{HEADER}{rows}"));
    assert_eq!(
        faults(&stack, &import),
        ["1 check exercises[0].sets[1].reps", "3 invalid_value exercises[1].sets[0].Weight"]
    );
    assert_eq!(stack.rejected_lines(&import), [2, 5]);
    assert_eq!(stack.rows(ALL_SETS), ["2026-01-02|Squat|NULL"]);
    assert_eq!(stack.count("sets"), 0);
}

#[test]
fn rows_of_one_key_that_lie_apart_are_two_records() {
    let stack = workouts();
    let rows = "2026-01-01,A,Squat,50,1\n2026-01-02,B,Squat,50,2\n2026-01-01,A,Squat,50,3\n";
    assert_counts(&stack.load(STRONG, format!("{HEADER}{rows}")), &[("inserted", 2), ("superseded", 1)]);
    assert_eq!(stack.rows(ALL_SETS), ["2026-01-01|Squat|3", "2026-01-02|Squat|2"]);
}

#[test]
fn a_group_past_the_size_limit_fails_the_import() {
    let stack = Stack::migrated(&example("workouts/schema.sql"));
    stack.serve("ingest,consumer,coordinator", &[("LONGSHORE_MAX_RECORD_BYTES", "4096")]);
    stack.target("strong", &example("workouts/strong.toml"));
    let import = stack.load(STRONG, HEADER.to_owned() + &"2026-01-01,A,Squat,50,1\n".repeat(400));
    assert_failed(&import, &["line 2", "LONGSHORE_MAX_RECORD_BYTES"]);
    assert_eq!(stack.count("sessions"), 0);
}
