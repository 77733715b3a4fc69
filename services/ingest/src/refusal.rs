//! Why a request gets no for an answer.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use lifecycle::causes;
use model::problem::Problem;
use postgres::Fault;
use store::StoreError;

/// The code of the one conflict that passes by itself.
pub const STILL_UPLOADING: &str = "still_uploading";

#[derive(Debug)]
pub struct Refusal(pub Problem);

pub type Answer<T> = Result<T, Refusal>;

impl Refusal {
    pub fn new(status: u16, code: &str, detail: impl Into<String>) -> Self {
        Self(Problem::new(status, code, detail))
    }

    pub fn of(status: u16, notice: model::Notice) -> Self {
        Self(Problem::from_notice(status, notice))
    }

    /// For an error in reading the catalog or a target's own tables, which is no fault of the ledger.
    pub fn of_target(error: sqlx::Error) -> Self {
        match Fault::of(&error) {
            Fault::Import(notice) => Self::of(422, notice),
            _ => error.into(),
        }
    }

    /// Whether the same request may succeed later.
    pub fn is_passing(&self) -> bool {
        matches!(self.0.status, 429 | 503) || self.0.code == STILL_UPLOADING
    }
}

impl From<sqlx::Error> for Refusal {
    fn from(error: sqlx::Error) -> Self {
        tracing::warn!(error = causes(&error), "a request met a database error");
        match Fault::of(&error) {
            Fault::Import(_)
                if error.as_database_error().and_then(|error| error.code()).as_deref() == Some("22P05") =>
            {
                let message = "A name, an option or a param of the request, or the file's name, holds a character that \
                               the database's encoding lacks. Write it without, or use a UTF-8 database.";
                Self::new(422, "database_error", message)
            }
            Fault::Import(notice) if notice.code == "permission_denied" || is_about_values(&error) => {
                Self::of(422, notice)
            }
            Fault::Import(notice) if notice.code == "unreadable_import" => Self::of(409, notice),
            Fault::Import(_) => {
                Self::new(500, "internal", "The database refused a query. The ingest's log has the cause.")
            }
            fault => {
                let cause = match fault {
                    Fault::Conflict => "Another transaction holds a lock that the request needs",
                    _ if postgres::is_out_of_connections(&error) => {
                        "PostgreSQL has no connection left for Longshore"
                    }
                    _ => "The database is down or too busy",
                };
                Self::new(503, "database_unavailable", format!("{cause}. Try again shortly."))
            }
        }
    }
}

/// A data exception, or one of PostgreSQL's limits: the request holds what the database cannot.
fn is_about_values(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code());
    code.is_some_and(|code| code.starts_with("22") || code.starts_with("54"))
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        tracing::warn!(error = causes(&error), "a request met a store error");
        if error.is_not_found() {
            return Self::new(
                410,
                "original_missing",
                "The original is no longer in the store. Upload the file again.",
            );
        }
        Self::new(
            503,
            "store_unavailable",
            "The store of originals is full or failing. Try again once it is back.",
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, axum::Json(&self.0)).into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
        if self.is_passing() {
            headers.insert(header::RETRY_AFTER, HeaderValue::from_static("2"));
        }
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
