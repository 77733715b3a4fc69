//! Reading the start of a file as its import would, and as much of it as can be read where that would fail.

use ledger::admission::NewImport;
use model::options::Options;
use model::plan::Plan;
use model::{Code, Notice};
use records::{FirstRecords, Parsed, ReadError};

use super::error::CutError;
use super::reading::{decide, read_start};
use super::source::{Source, blocking};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

pub struct Look {
    pub plan: Plan,
    pub options: Options,
    /// None if not even a header could be read.
    pub first: Option<FirstRecords>,
    /// None unless the fields fit the plan.
    pub parsed: Option<Parsed>,
    pub warnings: Vec<Notice>,
    pub error: Option<Notice>,
}

pub async fn look(ingest: &Ingest, new: &NewImport) -> Answer<Look> {
    let (source, plan, options) = (source(ingest, new), new.plan.clone(), new.options.clone());
    let mut look = Look {
        plan: plan.clone(),
        options: options.clone(),
        first: None,
        parsed: None,
        warnings: Vec::new(),
        error: None,
    };
    let (found, options) = match read_start(ingest, &source, new.filename.clone(), plan, options).await {
        Ok(read) => read,
        Err(error) => return in_spite_of(fault(error)?, ingest, new, look).await,
    };
    let first = FirstRecords::of(&found);
    (look.plan, look.options) = (found.plan.clone(), options.clone());
    match decide(found, new.task, options) {
        Ok(reading) => {
            (look.plan, look.options, look.warnings) = (reading.plan, reading.options, reading.warnings)
        }
        Err(error) => look.error = Some(fault(error.into())?),
    }
    let parsing = blocking(move || {
        Ok(Look { parsed: first.parse(&look.plan, &look.options).ok(), first: Some(first), ..look })
    });
    Ok(parsing.await.map_err(CutError::from)?)
}

async fn in_spite_of(error: Notice, ingest: &Ingest, new: &NewImport, mut look: Look) -> Answer<Look> {
    let (input, filename, limits) = (source(ingest, new).open().await?, new.filename.clone(), ingest.limits);
    let guesses = error.code == Code::AmbiguousHeader || error.code == Code::AmbiguousSheet;
    let reading = blocking(move || {
        let first = records::first_records(
            input,
            filename.as_deref(),
            &look.plan,
            (&mut look.options, guesses),
            &limits,
        );
        Ok(Look { first: unless_at_fault(first)?, error: Some(error), ..look })
    });
    Ok(reading.await.map_err(CutError::from)?)
}

/// Empty if the file cannot be read as a workbook.
pub async fn sheets(ingest: &Ingest, new: &NewImport) -> Answer<Vec<String>> {
    let (input, limits) = (source(ingest, new).open().await?, ingest.limits);
    let sheets = blocking(move || unless_at_fault(records::sheets(input, &limits))).await;
    Ok(sheets.map_err(CutError::from)?.unwrap_or_default())
}

fn source(ingest: &Ingest, new: &NewImport) -> Source {
    Source::Original(ingest.store.clone(), new.task.original().unwrap_or_default())
}

fn unless_at_fault<T>(read: Result<T, ReadError>) -> Result<Option<T>, ReadError> {
    match read {
        Err(ReadError::File(_)) => Ok(None),
        read => read.map(Some),
    }
}

/// The file's own. Any other refuses the request.
fn fault(error: CutError) -> Result<Notice, Refusal> {
    match error {
        CutError::Read(ReadError::File(notice)) => Ok(notice),
        other => Err(other.into()),
    }
}
