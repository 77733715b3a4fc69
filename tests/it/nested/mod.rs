//! Targets that fill several tables, look names up, or delete rows.

mod apply;
mod children;
mod columns;
mod drafts;
mod examples;
mod groups;
mod late;
mod lifecycle;
mod lookups;
mod mirror;

use longshore_tests::{Stack, in_repository, repository_file};
use serde_json::{Value, json};

use crate::scene::{assert_rows, faults, with_target};

fn example_path(path: &str) -> String {
    in_repository("examples").join(path).display().to_string()
}

fn example(path: &str) -> String {
    repository_file(&format!("examples/{path}"))
}

/// The workouts example, with both its targets.
fn workouts() -> Stack {
    let stack = Stack::start(&example("workouts/schema.sql"));
    stack.target("workouts", &example("workouts/workouts.toml"));
    stack.target("strong", &example("workouts/strong.toml"));
    stack
}

const WORKOUTS: &str = "target=workouts&param.user_id=7";

/// A session, with each exercise's name and the reps of its sets.
fn session(id: &str, exercises: &[(&str, &[i32])]) -> Value {
    let sets = |reps: &[i32]| reps.iter().map(|reps| json!({"reps": reps})).collect::<Vec<_>>();
    let exercises = exercises.iter().map(|(name, reps)| json!({"name": name, "sets": sets(reps)}));
    json!({"id": id, "exercises": exercises.collect::<Vec<_>>()})
}

const ALL_SETS: &str = "select external_id, name, reps from sessions s
    join session_exercises e on e.session_id = s.id join exercises x on x.id = exercise_id
    left join sets on session_exercise_id = e.id order by user_id, external_id, e.position, sets.position";

fn ndjson(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}
