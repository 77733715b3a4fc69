//! Why a request gets no for an answer.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use lifecycle::causes;
use model::problem::Problem;
use model::{Code, Notice};
use postgres::Fault;
use store::StoreError;

#[derive(Debug)]
pub struct Refusal(pub Problem);

pub type Answer<T> = Result<T, Refusal>;

impl Refusal {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self(Problem::new(code, detail))
    }

    pub fn is(&self, code: Code) -> bool {
        self.0.code == code
    }

    /// For an error in reading the catalog or a target's own tables, which is no fault of the ledger.
    pub fn of_target(error: sqlx::Error) -> Self {
        match Fault::of(&error) {
            Fault::Import(notice) => Self(Problem { status: 422, ..notice.into() }),
            _ => error.into(),
        }
    }

    /// Whether the same request may succeed later.
    pub fn is_passing(&self) -> bool {
        matches!(self.0.status, 429 | 503) || self.is(Code::StillUploading)
    }
}

impl From<Notice> for Refusal {
    fn from(notice: Notice) -> Self {
        Self(notice.into())
    }
}

impl From<sqlx::Error> for Refusal {
    fn from(error: sqlx::Error) -> Self {
        tracing::warn!(error = causes(&error), "a request met a database error");
        let sqlstate = postgres::fault::refusal(&error).map_or("", |refusal| refusal.code());
        // A data exception, or one of PostgreSQL's limits: the request holds what the database cannot.
        let is_about_values = sqlstate.starts_with("22") || sqlstate.starts_with("54");
        match Fault::of(&error) {
            Fault::Import(_) if sqlstate == "22P05" => {
                let message = "A name, an option or a param of the request, or the file's name, holds a character that \
                               the database's encoding lacks. Write it without, or use a UTF-8 database.";
                Self::new(Code::DatabaseError, message)
            }
            Fault::Import(notice) if notice.code == Code::PermissionDenied || is_about_values => {
                notice.into()
            }
            Fault::Import(notice) if notice.code == Code::UnreadableImport => notice.into(),
            Fault::Import(_) => {
                Self::new(Code::Internal, "The database refused a query. The ingest's log has the cause.")
            }
            fault => {
                let cause = match fault {
                    Fault::Conflict => "Another transaction holds a lock that the request needs",
                    _ if postgres::is_out_of_connections(&error) => {
                        "PostgreSQL has no connection left for Longshore"
                    }
                    _ => "The database is down or too busy",
                };
                Self::new(Code::DatabaseUnavailable, format!("{cause}. Try again shortly."))
            }
        }
    }
}

impl From<tables::Error> for Refusal {
    fn from(error: tables::Error) -> Self {
        match error {
            tables::Error::Database(error) => Self::of_target(error),
            tables::Error::Import(notice) => notice.into(),
        }
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        tracing::warn!(error = causes(&error), "a request met a store error");
        if error.is_not_found() {
            return Self::new(
                Code::OriginalMissing,
                "The original is no longer in the store. Upload the file again.",
            );
        }
        Self::new(
            Code::StoreUnavailable,
            "The store of originals is full or failing. Try again once it is back.",
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let kind = [(header::CONTENT_TYPE, "application/problem+json")];
        let retry = self.is_passing().then_some([(header::RETRY_AFTER, "2")]);
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, kind, retry, challenge, axum::Json(self.0)).into_response()
    }
}
