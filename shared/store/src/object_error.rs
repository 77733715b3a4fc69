//! The only form in which an error of `object_store` leaves this crate.

use std::{fmt, io};

use lifecycle::causes;
use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};

/// With these, S3 refuses the credentials themselves, whatever they ask for.
const CREDENTIAL_CODES: [&str; 7] = [
    "ExpiredToken",
    "InvalidAccessKeyId",
    "InvalidSecurity",
    "InvalidToken",
    "RequestTimeTooSkewed",
    "SignatureDoesNotMatch",
    "TokenRefreshRequired",
];

/// S3's refusal can quote the request, with its session token. So this tells its causes itself, with the refusal's
/// code in place of its body, and gives out no `source`.
#[derive(thiserror::Error)]
#[error("{}", without_body(&causes(.0)))]
pub struct ObjectError(pub(crate) object_store::Error);

impl ObjectError {
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self.0, NotFound { .. })
    }

    /// Whether the bucket took the credentials, and denied them this request.
    pub(crate) fn is_denied(&self) -> bool {
        matches!(self.0, PermissionDenied { .. }) && !self.is_about_credentials()
    }

    pub(crate) fn is_about_credentials(&self) -> bool {
        matches!(self.0, Unauthenticated { .. })
            || code_in(&causes(&self.0)).is_some_and(|code| CREDENTIAL_CODES.contains(&code))
    }
}

impl fmt::Debug for ObjectError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<ObjectError> for io::Error {
    fn from(error: ObjectError) -> Self {
        Self::new(if error.is_not_found() { io::ErrorKind::NotFound } else { io::ErrorKind::Other }, error)
    }
}

/// It goes by the words, as `object_store` keeps the type that holds the body to itself.
fn without_body(error: &str) -> String {
    let Some((request, answer)) = error.split_once("Server returned ") else { return error.to_owned() };
    let status = answer.strip_prefix("non-2xx status code: ").and_then(|rest| rest.split(':').next());
    let code = code_in(answer).map(|code| format!(": {code}")).unwrap_or_default();
    format!("{request}the server answered {}{code}", status.unwrap_or("with an error"))
}

fn code_in(answer: &str) -> Option<&str> {
    Some(answer.split_once("<Code>")?.1.split_once('<')?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_keeps_its_status_and_code_and_loses_its_body() {
        let xml = "<?xml?><Error><Code>Denied</Code><Request>x-amz-security-token:secret</Request>";
        for (answer, told) in [
            (format!("non-2xx status code: 403 Forbidden: {xml}"), "403 Forbidden: Denied"),
            ("non-2xx status code: 502 Bad Gateway: token: secret".to_owned(), "502 Bad Gateway"),
            (format!("error response: {xml}"), "with an error: Denied"),
        ] {
            let source = format!("PUT - Server returned {answer}").into();
            let error = ObjectError(object_store::Error::Generic { store: "S3", source });
            assert_eq!(causes(&error), format!("Generic S3 error: PUT - the server answered {told}"));
            assert!(!format!("{error:?}").contains("secret"));
        }
    }
}
