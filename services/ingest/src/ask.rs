//! What a client asks for, however it asks.

use std::collections::BTreeMap;

use ledger::{Entry, Request};
use model::{ImportId, Params};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ask {
    /// Or else the request names a table or a schema.
    pub target: Option<String>,
    /// The version that the target must be at, if any.
    pub target_version: Option<i32>,
    pub request: Request,
    pub params: Params,
    pub filename: Option<String>,
    /// The import whose rejects the file holds, fixed.
    pub repair_of: Option<ImportId>,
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
            repair_of: entry.repair_of,
        }
    }

    /// Sets a param, a label or an option, named as on a query string, in place of any earlier value.
    pub fn set(&mut self, name: String, value: String) {
        self.unset(&name);
        match name.split_once('.') {
            Some(("param", param)) => drop(self.params.insert(param.to_owned(), value)),
            Some(("meta", label)) => drop(self.request.meta.insert(label.to_owned(), value)),
            _ => self.request.options.push((name, value)),
        }
    }

    /// As a query string would give it, but for the file's name.
    pub fn query(&self) -> BTreeMap<String, String> {
        let places =
            [("target", &self.target), ("table", &self.request.table), ("schema", &self.request.schema)];
        let places = places.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?)));
        let params = self.params.iter().map(|(name, value)| (format!("param.{name}"), value.clone()));
        let meta = self.request.meta.iter().map(|(name, value)| (format!("meta.{name}"), value.clone()));
        places.chain(params).chain(meta).chain(self.request.options.clone()).collect()
    }

    /// False if it had not been set.
    pub fn unset(&mut self, name: &str) -> bool {
        match name.split_once('.') {
            Some(("param", param)) => self.params.remove(param).is_some(),
            Some(("meta", label)) => self.request.meta.remove(label).is_some(),
            _ => self.request.options.extract_if(.., |(given, _)| given == name).count() > 0,
        }
    }
}
