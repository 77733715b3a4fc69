//! Judging each import that ran beside the application, in the order accepted.

use std::collections::{BTreeMap, HashMap, HashSet};

use longshore_tests::Stack;

use super::case::Case;
use super::clients::Sent;
use super::files::Scope;
use super::trace::{self, Version};
use crate::chaos::verdict::texts;

pub fn differences(stack: &Stack, sent: &[Sent]) -> Vec<String> {
    let files: HashMap<_, _> =
        sent.iter().flat_map(|sent| &sent.files).map(|file| (&file.name, file)).collect();
    let mut traces = trace::read(stack);
    let (mut found, mut outcomes, mut writes) = (Vec::new(), BTreeMap::<_, u32>::new(), 0);
    let mut unseen: HashSet<_> = sent.iter().flat_map(|sent| &sent.answered).collect();
    let mut before = HashMap::<Scope, HashSet<Version>>::new();
    // Only the ledger knows which of the unanswered requests were accepted.
    let accepted = stack.sql(
        "select i.id, i.removal_of, i.undo_of, upload.filename
         from longshore.imports i join longshore.imports upload on upload.id = coalesce(i.removal_of, i.undo_of, i.id)
         where upload.filename like 'busy-%' order by i.created_at, i.id",
    );
    for [id, removal_of, undo_of, filename] in accepted.into_iter().map(texts) {
        let (import, trace) = (stack.import(&id), traces.remove(&id).unwrap_or_default());
        let removal_of = Some(removal_of.as_str()).filter(|id| !id.is_empty());
        let undone = (!undo_of.is_empty()).then(|| stack.import(&undo_of));
        let case = Case { file: files[&filename], removal_of, undone, import: &import, trace: &trace };
        let outcome = import["error"]["code"].as_str().or(import["status"].as_str()).unwrap();
        *outcomes.entry(format!("{} {outcome}", case.kind())).or_default() += 1;
        writes += trace.writes.len();
        unseen.remove(&id);

        let (scope, is_completed) = (case.file.scope, import["status"] == "completed");
        // What an undo may write is for the journal's verdict.
        let mut faults = if case.undone.is_some() { Vec::new() } else { case.wrong_writes() };
        if !is_completed {
            faults.extend(case.wrong_failure());
        } else if let Some(undone) = &case.undone {
            let rejects = stack.rejects(&import);
            for reject in &rejects {
                *outcomes
                    .entry(format!("undo's reject {}", reject["code"].as_str().unwrap()))
                    .or_default() += 1;
            }
            faults.extend(case.wrong_counts(&case.counts_of_undo(undone, rejects.len())));
        } else {
            faults.extend(case.missing_writes(before.entry(scope).or_default()));
            faults.extend(case.wrong_counts(&case.counts()));
        }
        found.extend(faults.iter().map(|fault| format!("{} {id} of {filename}: {fault}", case.kind())));
        if is_completed {
            before.insert(scope, trace.remaining);
        }
    }
    found.extend(unseen.iter().map(|id| format!("lost: import {id} got a 202")));
    found.extend(
        traces.values().flat_map(|trace| &trace.writes).map(|write| format!("by no import: {write:?}")),
    );
    eprintln!("beside the application, checked {writes} writes of {outcomes:?}");
    if writes == 0 {
        found.push("no import wrote beside the application".to_owned());
    }
    found
}
