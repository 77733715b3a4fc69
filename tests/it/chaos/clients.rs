//! Clients that keep imports in flight, whatever happens to the servers.

use std::collections::VecDeque;
use std::time::Duration;

use longshore_tests::Response;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::{Body, Method};

use super::files::{File, Lane};
use super::fleet::Fleet;

const IN_FLIGHT: usize = 2;
pub const PAUSE: Duration = Duration::from_millis(100);

pub struct Upload {
    pub filename: String,
    pub file: File,
    /// `None` if no 202 came back: it may have been accepted all the same.
    pub id: Option<String>,
    /// Likewise for its undo, if one was asked for.
    pub undo: Option<String>,
}

/// Uploads one lane's files, and undoes some, until the run is over.
pub fn keep_busy(fleet: &Fleet, lane: Lane, seed: u64) -> Vec<Upload> {
    let mut files = StdRng::seed_from_u64(seed);
    // Apart, so that the files do not depend on how often a request is repeated.
    let mut routes = StdRng::seed_from_u64(files.random());
    let (mut uploads, mut open) = (Vec::<Upload>::new(), VecDeque::new());
    // The last upload, if it is to be undone. That waits for its end, and no file comes between.
    let mut regretted = None;
    while !fleet.is_over() {
        let Some(url) = fleet.an_ingest(&mut routes) else {
            std::thread::sleep(PAUSE);
            continue;
        };
        let moved = if let Some(id) = regretted.take_if(|_| open.is_empty()) {
            let undo = post(fleet, &format!("{url}/v1/imports/{id}/undo"), String::new());
            open.extend(undo.clone());
            uploads.last_mut().unwrap().undo = undo;
            true
        } else if open.len() < IN_FLIGHT && regretted.is_none() {
            let file = File::random(lane, uploads.len() as u32, &mut files);
            let upload = upload(fleet, &url, format!("{}-{seed}-{}", lane.table(), uploads.len()), file);
            let is_undone = (files.random_bool(0.2) || uploads.len() == 1) && lane != Lane::Entries;
            regretted = upload.id.clone().filter(|_| is_undone);
            open.extend(upload.id.clone());
            let accepted = upload.id.is_some();
            uploads.push(upload);
            accepted
        } else {
            open.pop_front_if(|id| has_ended(fleet, &url, id)).is_some()
        };
        if !moved {
            std::thread::sleep(PAUSE);
        }
    }
    uploads
}

fn upload(fleet: &Fleet, url: &str, filename: String, file: File) -> Upload {
    let id = post(fleet, &format!("{url}/v1/imports?filename={filename}&{}", file.query), file.text());
    Upload { filename, file, id, undo: None }
}

/// Gives the new import's id, if a 202 comes back.
pub fn post(fleet: &Fleet, url: &str, body: impl Into<Body>) -> Option<String> {
    let response = Response::try_to(fleet.stack.request_to(Method::POST, url).body(body));
    let accepted = response.ok().filter(|response| response.status != 503);
    accepted.map(|response| response.assert_status(202).json()["id"].as_str().unwrap().to_owned())
}

pub fn has_ended(fleet: &Fleet, url: &str, id: &str) -> bool {
    let request = fleet.stack.request_to(Method::GET, &format!("{url}/v1/imports/{id}?wait=1"));
    let answer = Response::try_to(request).ok().filter(|response| response.status != 503);
    answer.is_some_and(|response| !response.assert_status(200).json()["finished_at"].is_null())
}
