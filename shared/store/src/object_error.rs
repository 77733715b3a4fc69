//! The only form in which an error of `object_store` leaves this crate.

use std::{fmt, io};

use lifecycle::causes;
use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};

/// S3's refusal can quote the request, with its session token. So this tells its causes itself, with the refusal's
/// code in place of its body, and gives out no `source`.
#[derive(thiserror::Error)]
#[error("{}", without_body(&causes(.0)))]
pub struct ObjectError(pub(crate) object_store::Error);

impl ObjectError {
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self.0, NotFound { .. })
    }

    pub(crate) fn is_denied(&self) -> bool {
        matches!(self.0, PermissionDenied { .. } | Unauthenticated { .. })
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
    let code = answer.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<'));
    let code = code.map(|(code, _)| format!(": {code}")).unwrap_or_default();
    format!("{request}the server answered {}{code}", status.unwrap_or("with an error"))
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
