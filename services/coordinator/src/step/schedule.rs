//! Which chunks of a set may commit now. They are sent in order, so the first that must wait holds back the rest.

use std::collections::HashSet;
use std::ops::Range;

use model::message::Item;
use model::set::File;

/// The items that follow the first `sent` chunks, while fewer than `window` are in flight.
pub fn ready(files: &[File], sent: u32, window: u32) -> Vec<Item> {
    let (mut items, mut in_flight, mut open_runs) = (Vec::new(), 0, HashSet::new());
    for group in groups(files) {
        let (chunks, committed) =
            (chunks(group), group.iter().map(|file| file.tally.chunks_committed).sum::<u32>());
        if committed == chunks.end - chunks.start {
            continue;
        }
        // A file also waits for the earlier files of its run.
        let waits = group
            .iter()
            .flat_map(|file| file.after.iter().chain([&file.run]))
            .any(|run| open_runs.contains(run));
        open_runs.extend(group.iter().map(|file| file.run));
        let end = if group[0].is_whole { chunks.start + 1 } else { chunks.end };
        in_flight += (sent.clamp(chunks.start, end) - chunks.start).saturating_sub(committed);
        for number in sent.max(chunks.start)..end {
            if waits || in_flight >= window {
                return items;
            }
            items.push(Item::Chunk(number));
            in_flight += 1;
        }
    }
    items
}

/// How many chunks have been sent once this one has. The first of a whole unit stands for all its others.
pub fn sent_with(files: &[File], number: u32) -> u32 {
    let wholes = groups(files).filter(|group| group[0].is_whole);
    wholes.map(chunks).find(|chunks| chunks.contains(&number)).map_or(number + 1, |chunks| chunks.end)
}

/// Each file alone, but those of a whole unit together.
fn groups(files: &[File]) -> impl Iterator<Item = &[File]> {
    files.chunk_by(|one, other| one.is_whole && one.unit == other.unit)
}

fn chunks(group: &[File]) -> Range<u32> {
    group[0].first_chunk..group[group.len() - 1].chunks().end
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is a run, the runs that it waits for, and its chunks in all and committed.
    fn files(specs: &[(u32, &[u32], u32, u32)]) -> Vec<File> {
        let mut next = 0;
        let file = |&(run, after, chunks, committed): &(u32, &[u32], u32, u32)| {
            let mut file =
                File { run, unit: run, after: after.to_vec(), first_chunk: next, chunks, ..File::default() };
            (file.tally.chunks_committed, next) = (committed, next + chunks);
            file
        };
        specs.iter().map(file).collect()
    }

    #[test]
    fn unrelated_runs_go_side_by_side_and_a_child_waits_for_its_parent() {
        let set = |parent, other| files(&[(0, &[], 2, parent), (1, &[], 1, other), (2, &[0], 2, 0)]);
        assert_eq!(ready(&set(0, 0), 0, 8), [0, 1, 2].map(Item::Chunk));
        assert_eq!(ready(&set(1, 1), 3, 8), []);
        assert_eq!(ready(&set(2, 0), 3, 8), [3, 4].map(Item::Chunk));
        assert_eq!(ready(&set(2, 0), 3, 2), [Item::Chunk(3)]);
    }

    #[test]
    fn a_file_waits_for_the_earlier_ones_of_its_run_past_an_empty_one() {
        let set = |first| files(&[(0, &[], 1, first), (0, &[], 0, 0), (0, &[], 1, 0)]);
        assert_eq!(ready(&set(0), 0, 8), [Item::Chunk(0)]);
        assert_eq!(ready(&set(1), 1, 8), [Item::Chunk(1)]);
    }

    #[test]
    fn a_whole_unit_is_one_item() {
        let mut set = files(&[(0, &[], 3, 0), (1, &[], 2, 0), (2, &[], 3, 0)]);
        (set[0].is_whole, set[1].is_whole, set[1].unit) = (true, true, 0);
        assert_eq!(ready(&set, 0, 2), [0, 5].map(Item::Chunk));
        assert_eq!([0, 5].map(|number| sent_with(&set, number)), [5, 6]);
        assert_eq!(ready(&set, 6, 3), [Item::Chunk(6)]);
    }
}
