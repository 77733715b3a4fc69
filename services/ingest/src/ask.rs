//! What a client asks for, however it asks.

use ledger::{Entry, Request};
use model::Params;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ask {
    /// Or else the request names a table or a schema.
    pub target: Option<String>,
    /// The version that the target must be at, if any.
    pub target_version: Option<i32>,
    pub request: Request,
    pub params: Params,
    pub filename: Option<String>,
}

impl Ask {
    /// What an import was asked for with.
    pub fn same_as(entry: &Entry) -> Self {
        Self {
            target: (!entry.request.is_direct()).then(|| entry.target.clone()),
            target_version: None,
            request: entry.request.clone(),
            params: entry.params.clone(),
            filename: entry.filename.clone(),
        }
    }

    /// Sets a param or an option, named as on a query string, in place of any earlier value.
    pub fn set(&mut self, name: String, value: String) {
        self.unset(&name);
        match name.strip_prefix("param.") {
            Some(param) => drop(self.params.insert(param.to_owned(), value)),
            None => self.request.options.push((name, value)),
        }
    }

    /// False if it had not been set.
    pub fn unset(&mut self, name: &str) -> bool {
        match name.strip_prefix("param.") {
            Some(param) => self.params.remove(param).is_some(),
            None => self.request.options.extract_if(.., |(given, _)| given == name).count() > 0,
        }
    }
}
