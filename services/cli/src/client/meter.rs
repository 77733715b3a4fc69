//! Progress on stderr: a bar on a terminal, and a plain line now and then elsewhere.

use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use model::{Import, Status};

use super::output::{escaped, note};

const LINE_EVERY: Duration = Duration::from_secs(5);

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ")
}

fn new_bar(template: &str) -> ProgressBar {
    let bar = ProgressBar::no_length().with_style(style(template)).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}

pub struct UploadMeter {
    pub bar: ProgressBar,
    last_line: Instant,
}

impl UploadMeter {
    pub fn new(length: Option<u64>) -> Self {
        let bar = new_bar(match length {
            Some(_) => {
                "{spinner} uploading  [{bar:20}] {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left"
            }
            None => "{spinner} uploading  {bytes}, {bytes_per_sec}",
        });
        if let Some(length) = length {
            bar.set_length(length);
        }
        Self { bar, last_line: Instant::now() }
    }

    /// Returns the bytes sent so far.
    pub fn advance(&mut self, bytes: u64) -> u64 {
        self.bar.inc(bytes);
        let sent = self.bar.position();
        if self.bar.is_hidden() && self.last_line.elapsed() >= LINE_EVERY {
            let of =
                self.bar.length().map(|length| format!(" of {}", HumanBytes(length))).unwrap_or_default();
            note(&format!("uploading: {}{of}", HumanBytes(sent)));
            self.last_line = Instant::now();
        }
        sent
    }
}

/// Where a phase stood when it was first seen, from which its rate is measured.
struct Phase {
    status: Status,
    since: Instant,
    done: u64,
}

pub struct ImportMeter {
    bar: ProgressBar,
    phase: Option<Phase>,
    waiting: Option<String>,
    last_line: Instant,
}

impl ImportMeter {
    pub fn new() -> Self {
        Self { bar: new_bar("{spinner} {wide_msg}"), phase: None, waiting: None, last_line: Instant::now() }
    }

    /// A line that stays, above the bar.
    pub fn say(&self, text: &str) {
        self.bar.suspend(|| note(text));
    }

    pub fn show(&mut self, import: &Import) {
        let (status, done) = (import.status, done(import));
        self.phase.take_if(|phase| phase.status != status);
        let is_new = self.phase.is_none();
        let phase = self.phase.get_or_insert_with(|| Phase { status, since: Instant::now(), done });
        let pace = pace(done.saturating_sub(phase.done), phase.since.elapsed(), done, import.progress.total);
        let text = position(import) + &pace + &present_file(import);

        let waiting = import.waiting.as_ref().map(|waiting| format!("waiting: {}", waiting.message));
        if let Some(reason) = waiting.as_ref().filter(|_| waiting != self.waiting) {
            self.say(reason);
        }
        self.waiting = waiting;

        if self.bar.is_hidden() {
            if status != Status::Queued && is_new || self.last_line.elapsed() >= LINE_EVERY {
                note(&format!("{status}: {text}"));
                self.last_line = Instant::now();
            }
            return;
        }
        self.bar.set_prefix(if self.waiting.is_some() { "waiting" } else { status.as_str() });
        self.bar.set_message(escaped(&text));
        self.bar.set_position(done);
        self.bar.set_style(style(match import.progress.total {
            Some(total) => {
                self.bar.set_length(total);
                "{spinner} {prefix:10} [{bar:16}] {wide_msg}"
            }
            None => "{spinner} {prefix:10} {wide_msg}",
        }));
    }
}

fn done(import: &Import) -> u64 {
    let is_staging = import.status < Status::Committing && import.undo_of.is_none();
    if is_staging { import.progress.staged } else { import.progress.committed }
}

/// The file of a set that the present phase has come to.
fn present_file(import: &Import) -> String {
    let present = match import.status {
        Status::Staging => import.files.iter().rposition(|file| file.progress.staged > 0),
        _ => import.files.iter().position(|file| Some(file.progress.committed) < file.progress.total),
    };
    present
        .map(|at| format!(", at {} ({} of {})", import.files[at].name, at + 1, import.files.len()))
        .unwrap_or_default()
}

/// How far the present phase has come.
pub fn position(import: &Import) -> String {
    let of = import.progress.total.map(|total| format!("/{}", HumanCount(total))).unwrap_or_default();
    format!("{}{of} records", HumanCount(done(import)))
}

fn pace(moved: u64, elapsed: Duration, done: u64, total: Option<u64>) -> String {
    if moved == 0 || elapsed.is_zero() {
        return String::new();
    }
    let rate = moved as f64 / elapsed.as_secs_f64();
    let left =
        total.and_then(|total| Duration::try_from_secs_f64(total.saturating_sub(done) as f64 / rate).ok());
    let left = left.map(|left| format!(", {:#} left", HumanDuration(left))).unwrap_or_default();
    format!(", {}/s{left}", HumanCount(rate.round() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_left_needs_movement_and_a_total() {
        let time = Duration::from_secs(2);
        assert_eq!(pace(4000, time, 5000, Some(25_000)), ", 2,000/s, 10s left");
        assert_eq!(pace(4000, time, 5000, None), ", 2,000/s");
        assert_eq!(pace(0, time, 5000, Some(25_000)), "");
    }
}
