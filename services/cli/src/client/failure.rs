//! How a command ends.

use std::io;

use model::problem::Problem;
use model::{Import, ImportId, Status};
use reqwest::StatusCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Rejects = 3,
    LostContact = 4,
    Interrupted = 130,
}

impl Exit {
    pub fn of(import: &Import) -> Self {
        match import.status {
            Status::Failed | Status::Cancelled => Self::Failed,
            Status::Completed if import.counts.rejected > 0 => Self::Rejects,
            _ => Self::Done,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error("Cannot read {name}.")]
    Input { name: String, source: io::Error },
    #[error("Cannot write the output.")]
    Output(#[source] io::Error),
    #[error("{name} is not a valid target.")]
    Target { name: String, source: anyhow::Error },
    #[error("Cannot set up the HTTP client.")]
    Setup(#[source] reqwest::Error),
    #[error("Cannot reach Longshore at {server}. Start `longshore serve`, or set --url or LONGSHORE_URL.")]
    Unreachable { server: String, source: reqwest::Error },
    #[error("{}{}", .0.detail, if .0.status == 401 { " Check --token or LONGSHORE_TOKEN." } else { "" })]
    Refused(Problem),
    #[error(
        "Got {0} from something other than Longshore's API. Check --url or LONGSHORE_URL, and any proxy."
    )]
    Foreign(StatusCode),
    #[error(
        "Cannot understand the answer. Check that --url or LONGSHORE_URL names Longshore, of this version."
    )]
    Garbled(#[from] serde_json::Error),
    #[error(transparent)]
    InProcess(anyhow::Error),
    #[error("Cancelled before the import had begun.")]
    Interrupted,
    #[error("Lost contact with the database. See what landed with: longshore status {id}")]
    LostDatabase { id: ImportId, source: Box<Failure> },
    #[error("The upload broke off, so nothing was imported. Run the command again.")]
    BrokenUpload(#[source] Box<Failure>),
    #[error("Lost contact with the server before it had answered, so the outcome is unknown.")]
    NoAnswer(#[source] reqwest::Error),
    #[error(
        "Lost contact with the server. Import {id} may still be running. Ask again with: longshore watch {id}"
    )]
    LostImport { id: ImportId, source: Box<Failure> },
}

impl Failure {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Usage(_) => Exit::Usage,
            // A gateway may have passed the request on before it gave up.
            Self::Foreign(StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT)
            | Self::NoAnswer(_)
            | Self::LostDatabase { .. }
            | Self::LostImport { .. } => Exit::LostContact,
            _ => Exit::Failed,
        }
    }

    /// Whether asking again may help.
    pub fn is_passing(&self) -> bool {
        let passing = |status: u16| status >= 500 || status == 429;
        match self {
            Self::Unreachable { .. } | Self::NoAnswer(_) => true,
            Self::Refused(problem) => passing(problem.status),
            Self::Foreign(status) => passing(status.as_u16()),
            _ => false,
        }
    }
}
