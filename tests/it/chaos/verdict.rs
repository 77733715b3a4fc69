//! Comparing what happened with the model.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use longshore_tests::{PATIENCE, Row, Stack};

use super::clients::Upload;
use super::files::Lane;
use super::model::{Model, Outcome};

pub fn open_imports(stack: &Stack) -> u64 {
    stack.count("longshore.imports where finished_at is null")
}

/// Waits for as long as imports keep ending. Those that are stuck show among the differences.
pub fn settle(stack: &Stack) {
    let (mut fewest, mut moved) = (u64::MAX, Instant::now());
    while fewest > 0 && moved.elapsed() < PATIENCE {
        let open = open_imports(stack);
        if open < fewest {
            (fewest, moved) = (open, Instant::now());
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub fn differences(stack: &Stack, uploads: &[Upload]) -> Vec<String> {
    let by_filename: HashMap<_, _> =
        uploads.iter().map(|upload| (upload.filename.as_str(), upload)).collect();
    let (mut model, mut found) = (Model::default(), Vec::new());
    let (mut answered, mut finalized, mut records) = (Vec::new(), Vec::new(), 0);
    // Only the ledger knows which of the unanswered uploads were accepted.
    let accepted = stack.sql(
        "select i.id, i.undo_of, upload.filename
         from longshore.imports i join longshore.imports upload on upload.id = coalesce(i.undo_of, i.id)
         where i.removal_of is null and upload.filename !~ '^(busy|set)-' order by i.created_at, i.id",
    );
    for [id, undo_of, filename] in accepted.iter().cloned().map(texts) {
        let upload = by_filename[filename.as_str()];
        let (outcome, answer) = match undo_of.is_empty() {
            true => (model.apply(&upload.file), &upload.id),
            false => (model.undo(&upload.file), &upload.undo),
        };
        found.extend(compare_import(stack, &id, &outcome));
        answered.extend(answer.is_some().then(|| id.clone()));
        finalized.extend(matches!(upload.file.lane, Lane::Workouts { .. }).then_some(id));
        records += outcome.counts["records"];
    }
    let writes = model.writes.iter().map(|(what, count)| format!("{what}|{count}"));
    let ids = uploads.iter().flat_map(|upload| upload.id.iter().chain(&upload.undo)).cloned();
    let mut exercises = stack.rows("select name from exercises");
    exercises.retain(|name| !model.doubtful_exercises.contains(name));
    let comparisons = [
        compare("imports", answered, ids),
        compare("rows", stack.rows("table every_row"), model.rows()),
        compare("writes", stack.rows("select what, count(*) from writes group by 1"), writes),
        compare("exercises", exercises, &model.exercises - &model.doubtful_exercises),
        compare("calls of finalize", stack.rows("table finalized"), finalized),
    ];
    found.extend(comparisons.into_iter().flatten());
    eprintln!(
        "compared {} imports of {records} records, {} rows and {} writes; {} uploads got no 202",
        accepted.len(),
        model.rows().count(),
        model.writes.values().sum::<u64>(),
        uploads.iter().filter(|upload| upload.id.is_none()).count(),
    );
    found
}

fn compare_import(stack: &Stack, id: &str, expected: &Outcome) -> Option<String> {
    let import = stack.import(id);
    if import["status"] != "completed" {
        return Some(format!("an import has not completed: {import}"));
    }
    let counts = import["counts"].as_object().unwrap().iter();
    let counts = counts.map(|(name, count)| (name.as_str(), count.as_u64().unwrap()));
    let counts: BTreeMap<_, _> = counts.filter(|(_, count)| *count > 0).collect();
    if counts != expected.counts {
        let mut rejects = stack.rejects(&import).into_iter();
        let odd = rejects.find(|reject| !expected.rejects.iter().any(|index| reject["index"] == *index));
        let odd = odd.map(|reject| format!("; it rejected {reject}")).unwrap_or_default();
        return Some(format!("counts of {id}: {counts:?}, where the model has {:?}{odd}", expected.counts));
    }
    let rejects = stack.rejects(&import).iter().map(|reject| reject["index"].to_string()).collect();
    compare(&format!("rejects of {id}"), rejects, expected.rejects.iter().map(u64::to_string))
}

/// NULL is empty.
pub fn texts<const N: usize>(row: Row) -> [String; N] {
    row.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>().try_into().unwrap()
}

/// In any order, and a line that is there twice counts twice.
pub fn compare(
    what: &str,
    actual: Vec<String>,
    expected: impl IntoIterator<Item = String>,
) -> Option<String> {
    let mut surplus = BTreeMap::<String, i64>::new();
    actual.into_iter().for_each(|line| *surplus.entry(line).or_default() += 1);
    expected.into_iter().for_each(|line| *surplus.entry(line).or_default() -= 1);
    let [extra, missing] = [1, -1].map(|sign| {
        let lines = surplus.iter().filter(|(_, count)| count.signum() == sign);
        lines.map(|(line, _)| line).collect::<Vec<_>>()
    });
    let show = |lines: &[&String]| format!("{} {:?}", lines.len(), &lines[..lines.len().min(4)]);
    (extra.len() + missing.len() > 0)
        .then(|| format!("{what}: extra {}, missing {}", show(&extra), show(&missing)))
}
