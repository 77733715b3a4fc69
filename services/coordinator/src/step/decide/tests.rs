use serde_json::{Value, json};

use super::*;

const ID: &str = "00000000-0000-0000-0000-000000000007";

/// An import of three chunks, all staged, with these columns changed.
fn entry(changes: &[&Value]) -> Entry {
    let mut row = json!({
        "id": ID, "revision": 1, "plan_version": 1, "client": "c", "owner": null, "target": "t", "original": ID, "bytes": 9,
        "request": {}, "options": {}, "params": {}, "events_key": ID, "status": "staging", "total": 30, "chunks": 3,
        "duplicates_settled": false, "whole": false, "dispatched": 0, "whole_progress": 0, "sealed": false,
        "tally": {"chunks_staged": 3}, "warnings": [], "waits": {},
        "created_at": "2024-01-01T00:00:00Z", "updated_at": "2024-01-01T00:00:00Z",
    });
    for (column, value) in changes.iter().flat_map(|change| change.as_object().unwrap()) {
        row[column] = value.clone();
    }
    serde_json::from_value(row).unwrap()
}

fn committing(changes: Value, window: Option<u32>) -> Action {
    next(&entry(&[&json!({"status": "committing", "duplicates_settled": true}), &changes]), window)
}

/// Every combination of the columns that a decision reads, within the table's constraints.
fn every_state() -> Vec<Entry> {
    let statuses = ["queued", "staging", "committing", "finishing", "completed", "failed", "cancelled"];
    let tally = |staged, committed, rejected| json!({"tally": {"chunks_staged": staged, "chunks_committed": committed, "counts": {"rejected": rejected}}});
    let dimensions = [
        statuses.map(|status| json!({"status": status})).to_vec(),
        vec![
            json!({}),
            json!({"stop": "cancelled"}),
            json!({"sealed": true}),
            json!({"hold": {"reason": "paused", "message": ""}, "handed_back": [0]}),
            json!({"restaging": true}),
            json!({"handed_back": [0]}),
        ],
        vec![
            json!({}),
            json!({"whole": true}),
            json!({"options": {"commit": "atomic"}}),
            json!({"options": {"dry_run": true}}),
            json!({"options": {"mode": "mirror"}}),
            json!({"removal_of": ID, "original": null}),
        ],
        vec![json!({}), json!({"chunks": null, "total": null}), json!({"chunks": 0}), json!({"chunks": 1})],
        vec![json!({}), json!({"duplicates_settled": true})],
        [0, 1, 3].map(|dispatched| json!({"dispatched": dispatched})).to_vec(),
        vec![tally(0, 0, 0), tally(1, 1, 0), tally(3, 0, 0), tally(3, 3, 0), tally(3, 0, 30)],
    ];
    let mut states: Vec<Vec<&Value>> = vec![Vec::new()];
    for choices in &dimensions {
        states =
            states.iter().flat_map(|state| choices.iter().map(|one| [&state[..], &[one]].concat())).collect();
    }
    states.iter().map(|changes| entry(changes)).collect()
}

#[test]
fn in_every_state_the_action_is_one_that_the_state_allows() {
    use Status::{Committing, Finishing, Staging};
    let mut seen = std::collections::HashSet::new();
    for (entry, window) in every_state().iter().flat_map(|entry| [(entry, None), (entry, Some(2))]) {
        let action = next(entry, window);
        let (is_open, is_per_chunk) = (!entry.status.has_ended(), entry.kind().is_per_chunk());
        let may_stop = is_open && entry.stop.is_none() && !entry.has_committed;
        let is_hopeless = entry.total == Some(entry.tally.counts.rejected);
        let goes_on = may_stop && !is_hopeless && !entry.is_on_hold();
        let is_allowed = match &action {
            Action::WakeSuccessor => !is_open,
            Action::Complete => is_open && entry.has_committed,
            Action::Stop => is_open && entry.stop.is_some(),
            Action::Fail(_) => may_stop && is_hopeless,
            Action::FindDuplicates => {
                goes_on && entry.status <= Staging && entry.is_staged() && !entry.duplicates_found
            }
            Action::BeginCommitting { .. } => goes_on && entry.status <= Staging && entry.duplicates_found,
            Action::MeasureWindow => {
                goes_on && entry.status == Committing && is_per_chunk && window.is_none()
            }
            Action::Dispatch(items) => {
                let is_new = |item: &Item| match *item {
                    Item::Chunk(number) => {
                        is_per_chunk && (entry.dispatched..entry.chunks.unwrap()).contains(&number)
                    }
                    Item::SingleTransaction => !is_per_chunk && entry.dispatched == 0,
                    Item::Finalize => false,
                };
                goes_on && entry.status == Committing && !items.is_empty() && items.iter().all(is_new)
            }
            Action::Redispatch(items) => {
                goes_on && entry.status == Committing && items.len() == entry.handed_back.len()
            }
            Action::BeginFinishing => {
                goes_on && is_per_chunk && entry.tally.chunks_committed == entry.chunks.unwrap_or_default()
            }
            Action::Wait if entry.is_on_hold() => may_stop && !is_hopeless,
            // Only for work that somebody else has, or the import would never move again.
            Action::Wait => {
                goes_on
                    && match entry.status {
                        Committing if is_per_chunk => {
                            let (chunks, committed) =
                                (entry.chunks.unwrap_or_default(), entry.tally.chunks_committed);
                            entry.dispatched > committed || committed > chunks
                        }
                        Committing => entry.dispatched > 0,
                        Finishing => true,
                        _ => !entry.is_staged(),
                    }
            }
        };
        assert!(is_allowed, "{action:?} for {entry:#?}");
        seen.insert(std::mem::discriminant(&action));
    }
    assert_eq!(seen.len(), 11);
}

#[test]
fn the_window_moves_on_as_chunks_are_committed() {
    let chunks = |numbers: &[u32]| Action::Dispatch(numbers.iter().copied().map(Item::Chunk).collect());
    assert_eq!(committing(json!({}), None), Action::MeasureWindow);
    assert_eq!(committing(json!({}), Some(2)), chunks(&[0, 1]));
    assert_eq!(committing(json!({"options": {"concurrency": 1}}), None), chunks(&[0]));
    assert_eq!(committing(json!({"chunks": 1}), None), chunks(&[0]));
    assert_eq!(committing(json!({"dispatched": 2}), Some(2)), Action::Wait);
    assert_eq!(committing(json!({"dispatched": 2, "tally": {"chunks_committed": 1}}), Some(2)), chunks(&[2]));
    assert_eq!(
        committing(json!({"dispatched": 3, "tally": {"chunks_committed": 3}}), None),
        Action::BeginFinishing
    );
}

#[test]
fn every_kind_but_a_plain_load_is_one_work_item() {
    for kind in [
        json!({"whole": true}),
        json!({"options": {"commit": "atomic"}}),
        json!({"options": {"dry_run": true}}),
        json!({"options": {"mode": "mirror"}}),
        json!({"removal_of": ID, "original": null, "chunks": 0}),
    ] {
        assert_eq!(committing(kind, None), Action::Dispatch(vec![Item::SingleTransaction]));
    }
}

#[test]
fn a_dry_run_leaves_sequences_where_they_are() {
    let staged = json!({"duplicates_settled": true, "tally": {"chunks_staged": 3, "highest_ids": {"s": 9}}});
    for dry_run in [false, true] {
        let action = next(&entry(&[&staged, &json!({"options": {"dry_run": dry_run}})]), None);
        assert_eq!(action, Action::BeginCommitting { advances_sequences: !dry_run });
    }
}

#[test]
fn a_damaged_row_or_a_disproved_decimal_mark_fails_the_import() {
    let mut damaged = entry(&[]);
    damaged.unreadable.push("options".into());
    assert_eq!(next(&damaged, None), Action::Fail(damaged.damage().unwrap()));

    let seen = json!({"records": 5, "first_line": 2});
    let tally =
        |staged| json!({"tally": {"chunks_staged": staged, "decimals": {"doubts": seen, "commas": seen}}});
    assert_eq!(next(&entry(&[&tally(2)]), None), Action::Wait);
    let misread = entry(&[&tally(3)]);
    assert_eq!(next(&misread, None), Action::Fail(misread.tally.decimals.disproof().unwrap()));
}

#[test]
fn a_single_transaction_is_not_sent_again_while_it_runs() {
    let is_lost = |changes, suspicion, has_workers| {
        may_be_lost(&entry(&[&json!({"status": "committing"}), &changes]), suspicion, has_workers)
    };
    assert!(is_lost(json!({}), Suspicion::Lost, true));
    assert!(!is_lost(json!({"whole": true}), Suspicion::Lost, true));
    assert!(is_lost(json!({"whole": true}), Suspicion::Stalled, false));
    assert!(!is_lost(json!({}), Suspicion::Stalled, true));
    assert!(!is_lost(json!({}), Suspicion::Quiet, false));
    assert!(!is_lost(json!({"status": "staging"}), Suspicion::Lost, false));
}

#[test]
fn a_newer_releases_import_is_only_ever_ended() {
    let is_left = |changes| needs_newer_release(&entry(&[&json!({"plan_version": 99}), &changes]));
    assert!(is_left(json!({})) && is_left(json!({"status": "committing"})));
    assert!(is_left(json!({"tally": {"counts": {"rejected": 30}}})));
    assert!(!is_left(json!({"stop": "cancelled"})) && !is_left(json!({"status": "completed"})));
    assert!(!is_left(json!({"status": "finishing", "sealed": true})));
    assert!(!is_left(json!({"plan_version": 1})));
}
