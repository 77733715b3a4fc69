//! Who is asking.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::Ingest;
use crate::refusal::{Answer, Refusal};

#[derive(Clone, Debug)]
pub struct Caller {
    pub client: String,
}

impl Ingest {
    /// The caller behind an `Authorization` header.
    pub(crate) async fn authenticate(&self, authorization: Option<&str>) -> Answer<Caller> {
        let credentials = authorization.and_then(|value| value.split_once(' '));
        let token = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim());
        match token {
            Some(token) if Sha256::digest(token).ct_eq(&Sha256::digest(&self.admin_token)).into() => {
                Ok(Caller { client: "admin".to_owned() })
            }
            Some(_) => Err(Refusal::new(
                401,
                "unauthorized",
                "The token is unknown, expired or revoked. Use another.",
            )),
            None => {
                Err(Refusal::new(401, "unauthorized", "Send a token, as in: Authorization: Bearer TOKEN"))
            }
        }
    }
}
