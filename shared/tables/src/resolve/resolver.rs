//! A plan in the making, and the checks that every part of a target needs.

use std::collections::HashMap;

use model::Params;
use model::catalog::{Column, Kind, Table, ValueType};
use model::names::{shown, suggestion};
use model::options::Options;
use model::plan::Plan;
use model::target::Target;
use serde_json::Value;
use sqlx::PgConnection;

use super::findings::{Advice, Mistake, Path, Warning};
use crate::catalog;
use crate::staging::read_constant;

pub struct Resolver<'a> {
    pub connection: &'a mut PgConnection,
    pub target: &'a Target,
    pub options: &'a Options,
    pub params: Option<&'a Params>,
    pub plan: Plan,
    pub mistakes: Vec<Mistake>,
    pub warnings: Vec<Warning>,
    pub spelt: Params,
    /// The `value` column of each lookup.
    pub lookup_ids: HashMap<String, Column>,
    /// Those that lookups draw on to create rows, as SQL.
    pub lookup_sequences: Vec<String>,
    /// Those in which lookups create rows.
    pub lookup_tables: Vec<Table>,
}

pub fn under(path: &[String], keys: &[&str]) -> Path {
    path.iter().cloned().chain(keys.iter().map(|&key| key.to_owned())).collect()
}

pub fn text_of(value: &Value) -> String {
    // This is how a TOML date or time arrives.
    let value = value.get("$__toml_private_datetime").unwrap_or(value);
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Resolver<'_> {
    pub fn mistake(&mut self, path: &[String], advice: impl Into<Advice>) {
        self.mistakes.push(Mistake::new(path, advice));
    }

    pub async fn table(&mut self, path: &[String], name: &str) -> sqlx::Result<Option<Table>> {
        let path = under(path, &["table"]);
        if name.is_empty() {
            self.mistake(&path, "Say which table, as in table = \"orders\".");
            return Ok(None);
        }
        let found = catalog::table(self.connection, name).await?;
        Ok(found.map_err(|missing| self.mistake(&path, missing.to_string())).ok())
    }

    pub fn column(&mut self, path: &[String], table: &Table, name: &str) -> Option<usize> {
        let found = table.find(name);
        if found.is_none() {
            let near = suggestion(name, table.column_names());
            self.mistake(path, format!("Table {} has no column {}.{near}", table.name, shown(name)));
        }
        found
    }

    /// Checks that one column's values can be copied into another.
    pub fn require_fit(&mut self, path: &[String], from: &Column, to: &Column) {
        let (theirs, ours) = (&from.value_type, &to.value_type);
        let is_number = |kind: &Kind| kind.is_integer() || matches!(kind, Kind::Numeric(_));
        if theirs.base != ours.base
            && !ours.kind.is_text()
            && !(is_number(&theirs.kind) && is_number(&ours.kind))
        {
            let message = format!(
                "Column {} is {}, so it cannot take the values of {}, which is {}. Choose columns of one type.",
                shown(&to.name),
                ours.sql,
                shown(&from.name),
                theirs.sql
            );
            self.mistake(path, message);
        }
    }

    /// A param's value, if the request is known.
    pub fn param(&mut self, path: &[String], name: &str) -> Option<String> {
        if !self.target.params.iter().any(|param| param == name) {
            let near = suggestion(name, self.target.params.iter().map(String::as_str));
            self.mistake(
                path,
                format!("{} is not among the target's params.{near} List it in params.", shown(name)),
            );
        }
        self.params?.get(name).cloned()
    }

    /// `plain` as its type spells it, or else why the type refuses `text`, which it was read from.
    pub async fn spelling(
        &mut self,
        text: &str,
        plain: &str,
        value_type: &ValueType,
    ) -> sqlx::Result<Result<String, String>> {
        let unfit = |refusal| format!("{} does not fit type {}: {refusal}.", shown(text), value_type.sql);
        Ok(read_constant(self.connection, &self.plan, plain, value_type).await?.map_err(unfit))
    }

    /// Checks that a column can hold a param or a constant.
    pub async fn constant(
        &mut self,
        path: &[String],
        text: Option<String>,
        value_type: &ValueType,
    ) -> sqlx::Result<String> {
        let Some(text) = text else { return Ok(String::new()) };
        let read = match records::unmistakable(&text, &value_type.kind) {
            Ok(plain) => self.spelling(&text, &plain, value_type).await?,
            refused => refused,
        };
        Ok(read.unwrap_or_else(|message| {
            let is_params = self.params.is_some_and(|params| params.values().any(|value| *value == text));
            self.mistakes.push(Mistake { is_params, ..Mistake::new(path, message) });
            text
        }))
    }
}
