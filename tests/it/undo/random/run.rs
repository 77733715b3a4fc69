//! A run of imports into one shape, and the way back.

use std::collections::BTreeSet;

use longshore_tests::{Import, Response, Stack};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::changes::{self, Change};
use super::files::File;
use super::shape::{Application, Shape};
use super::tables::{Reader, Tables};
use super::types::{DEFINITIONS, TYPES, Type};
use crate::scene::with_target;

/// What a random file may rightly come to.
const FAILURES: [&str; 3] = ["all_rejected", "too_many_rejects", "delete_refused"];

pub fn try_out(shape: &Shape) {
    let seeds = std::env::var("LONGSHORE_UNDO_SEEDS").unwrap_or("0..1".to_owned());
    let (first, end) = seeds.split_once("..").expect("LONGSHORE_UNDO_SEEDS is a range, such as 100..200");
    let mut reached = BTreeSet::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut run = Run::new(shape, seed);
        let mut modes = shape.modes.to_vec();
        modes.shuffle(&mut run.random);
        for mode in shape.modes[..1].iter().chain(&modes) {
            let changes = run.advance(mode);
            reached.extend(changes.iter().map(|change| format!("{} {}", change.table, change.action)));
        }
        while let Some(step) = run.steps.pop() {
            run.take_back(&step);
        }
    }
    let missed: Vec<_> = shape.reaches.iter().filter(|change| !reached.contains(**change)).collect();
    assert!(missed.is_empty(), "seeds {seeds} are too few: no import came to {missed:?}");
}

struct Run<'a> {
    shape: &'a Shape,
    seed: u64,
    random: StdRng,
    types: Vec<&'static Type>,
    reader: Reader,
    stack: Stack,
    steps: Vec<Step>,
    /// The imports that inserted rows, and have not been removed.
    removable: Vec<Import>,
}

struct Step {
    import: Import,
    before: Tables,
    after: Tables,
}

impl<'a> Run<'a> {
    fn new(shape: &'a Shape, seed: u64) -> Self {
        // So that the shapes differ in their types under one seed.
        let mut random = StdRng::seed_from_u64(shape.schema.bytes().map(u64::from).sum::<u64>() << 32 | seed);
        let types: Vec<_> = TYPES.sample(&mut random, shape.types).collect();
        let columns: String = types.iter().map(|kind| format!(", {} {}", kind.column, kind.sql)).collect();
        let schema = shape.schema.replace("TYPES", &format!("amount integer check (amount >= 0){columns}"));
        let target = format!("table = 'items'\ncolumns.import_id.import_id = true\n{}", shape.target);
        eprintln!("seed {seed}:\n{schema}\n{target}");
        let stack = with_target(&format!("{DEFINITIONS} {schema}"), &target);
        let reader = Reader::new(&stack);
        Self { shape, seed, random, types, reader, stack, steps: Vec::new(), removable: Vec::new() }
    }

    /// Runs an import, after its dry run.
    fn advance(&mut self, mode: &str) -> Vec<Change> {
        self.as_application(|application| application.add);
        let (path, file) = match self.removable.pop_if(|_| mode == "remove") {
            Some(import) => (follow_up(&import, "remove"), None),
            None => {
                let file = File::random(&self.shape.root, &self.types, &mut self.random);
                let mode = if mode == "remove" { self.shape.modes[0] } else { mode };
                (format!("/v1/imports?format={}&{}&", file.format, self.options(mode)), Some(file))
            }
        };
        let (text, before) = (file.as_ref().map_or("", |file| &file.text), self.reader.read());
        let dry_run = self.post(&format!("{path}dry_run=true"), text);
        self.reader.assert_as(&before, "after a dry run");
        let (import, after) = (self.post(&path, text), self.reader.read());
        eprintln!("{text}");
        let has_failed = import["status"] != "completed";
        assert!(!has_failed || FAILURES.iter().any(|code| import["error"]["code"] == *code), "{import}");
        assert_eq!(import["undoable"], true, "{import}");

        let changes = changes::assert_true(&self.stack, &import, &before, &after);
        // A row is written, and counts as updated, even if a trigger then takes back every difference.
        let is_blank = |change: &Change| change.old.is_empty() && change.new.is_empty();
        assert!(
            self.shape.schema.contains("create trigger") || !changes.iter().any(is_blank),
            "{changes:#?}"
        );
        if !has_failed {
            self.assert_foreseen(&dry_run, &changes, &before);
        }
        if let Some(file) = file {
            assert_lines(&changes, &file);
        }
        self.removable.extend((import["counts"]["inserted"] != 0 && !has_failed).then(|| import.clone()));
        self.steps.push(Step { import, before, after });
        changes
    }

    fn options(&mut self, mode: &str) -> String {
        let mut pick = |choices: &[&'static str]| *choices.choose(&mut self.random).unwrap();
        let own = match mode {
            "mirror" => "max_deletes=100%25",
            _ => pick(&["commit=atomic", "commit=chunk", "concurrency=1", "ordered=false", "max_rejects=1"]),
        };
        // Of two appended records with one key, either could win.
        let turns = if mode == "append" && own != "concurrency=1" { "&concurrency=1" } else { "" };
        let (size, params) = (pick(&["1", "2", "5", "100"]), pick(self.shape.params));
        format!("target=t&mode={mode}&chunk_records={size}&{own}{turns}{params}")
    }

    fn take_back(&mut self, Step { import, before, after }: &Step) {
        self.reader.assert_as(after, "from what the import left");
        let undo = self.undo(import, after, before);
        if self.random.random_bool(0.25) {
            let redo = self.undo(&undo, before, after);
            self.undo(&redo, after, before);
        }
        self.as_application(|application| application.take_away);
    }

    fn undo(&mut self, import: &Import, from: &Tables, to: &Tables) -> Import {
        let path = follow_up(import, "undo");
        let dry_run = self.random.random_bool(0.25).then(|| self.post(&format!("{path}dry_run=true"), ""));
        self.reader.assert_as(from, "after an undo's dry run");
        let undo = self.post(&path, "");
        assert_eq!(undo["status"], "completed", "{undo}");
        assert_eq!(undo["counts"]["rejected"], 0, "{:#?}", self.stack.rejects(&undo));
        self.reader.assert_as(to, "after an undo");
        let changes = changes::assert_true(&self.stack, &undo, from, to);
        dry_run.inspect(|dry_run| self.assert_foreseen(dry_run, &changes, from));
        undo
    }

    fn assert_foreseen(&self, dry_run: &Import, changes: &[Change], before: &Tables) {
        assert_eq!(dry_run["status"], "completed", "{dry_run}");
        let [foreseen, made] = [&changes::read(&self.stack, dry_run), changes]
            .map(|changes| changes::comparable(changes, before));
        let first = (0..made.len().max(foreseen.len())).find(|&n| foreseen.get(n) != made.get(n));
        assert_eq!(
            first.map(|n| (foreseen.get(n), made.get(n))),
            None,
            "the dry run's change, and the real one"
        );
    }

    fn post(&self, path: &str, body: &str) -> Import {
        let request = self.stack.request("POST", path.trim_end_matches(['?', '&'])).body(body.to_owned());
        let id = Response::to(request).assert_status(202).json()["id"].as_str().unwrap().to_owned();
        eprintln!("step {}: {id} is {path}", self.steps.len());
        self.stack.wait(&id)
    }

    fn as_application(&self, script: impl Fn(&Application) -> &'static str) {
        if let Some(application) = &self.shape.application {
            self.stack.sql(&script(application).replace("STEP", &self.steps.len().to_string()));
        }
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("to repeat this run, set LONGSHORE_UNDO_SEEDS={}..{}", self.seed, self.seed + 1);
        }
    }
}

fn follow_up(import: &Import, action: &str) -> String {
    format!("/v1/imports/{}/{action}?", import["id"].as_str().unwrap())
}

/// A root row's line is that of a record with its code, and an inserted one has a line.
fn assert_lines(changes: &[Change], file: &File) {
    for change in changes.iter().filter(|change| change.table == "items") {
        let Some(code) = change.key.get("code").or(change.new.get("code")) else { continue };
        let is_its = |&(line, own): &(u64, &str)| {
            change.line == Some(line) && own.eq_ignore_ascii_case(code.trim_matches('"'))
        };
        let needs_none = change.line.is_none() && change.action != "insert";
        assert!(needs_none || file.codes.iter().any(is_its), "the wrong line: {change:?}");
    }
}
