//! Clients that import into the busy tables, and remove or undo some of their imports.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Body;

use super::files::{File, Scope};
use crate::chaos::clients::{PAUSE, has_ended, post};
use crate::chaos::fleet::Fleet;

#[derive(Default)]
pub struct Sent {
    pub files: Vec<File>,
    /// The ids that came back with a 202, those of removals and undos too.
    pub answered: Vec<String>,
}

/// Until the run is over.
pub fn keep_busy(fleet: &Fleet, scope: Scope, seed: u64) -> Sent {
    let mut files = StdRng::seed_from_u64(seed);
    // Apart, so that the files do not depend on how often a request is repeated.
    let mut routes = StdRng::seed_from_u64(files.random());
    let mut sent = Sent::default();
    while !fleet.is_over() {
        let file = File::random(format!("busy-{seed}-{}", sent.files.len()), scope, &mut files);
        let sequel = match files.random_range(0..20) {
            _ if sent.files.is_empty() => Some("undo"),
            0..3 => Some("remove"),
            3..8 => Some("undo"),
            _ => None,
        };
        let id = run(fleet, &format!("/v1/imports?{}", file.query), file.text(), &mut routes);
        let path = id.as_ref().zip(sequel).map(|(id, sequel)| format!("/v1/imports/{id}/{sequel}"));
        let sequel = path.and_then(|path| run(fleet, &path, String::new(), &mut routes));
        sent.answered.extend(id.into_iter().chain(sequel));
        sent.files.push(file);
    }
    sent
}

/// Asks for an import once, and waits for its end or the run's.
pub fn run(fleet: &Fleet, path: &str, body: impl Into<Body>, routes: &mut StdRng) -> Option<String> {
    let mut an_ingest = || {
        while !fleet.is_over() {
            match fleet.an_ingest(routes) {
                Some(url) => return Some(url),
                None => std::thread::sleep(PAUSE),
            }
        }
        None
    };
    let id = post(fleet, &(an_ingest()? + path), body);
    while id.as_ref().is_some_and(|id| an_ingest().is_some_and(|url| !has_ended(fleet, &url, id))) {
        std::thread::sleep(PAUSE);
    }
    if id.is_none() {
        std::thread::sleep(PAUSE);
    }
    id
}
