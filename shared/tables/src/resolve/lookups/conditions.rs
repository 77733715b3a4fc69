//! A lookup's `where` and `create`.

use indexmap::IndexMap;
use model::catalog::{Kind, Table};
use model::plan::{Constant, NullTest, Part};
use model::target::Now;
use serde::Deserialize;
use serde_json::Value;

use crate::resolve::resolver::{Resolver, text_of, under};
use crate::resolve::writing::unfit_for_now;

impl Resolver<'_> {
    /// Each value is as for `constants`, or `{ null = … }`.
    pub(super) async fn conditions(
        &mut self,
        path: &[String],
        given: &IndexMap<String, Value>,
        table: &Table,
    ) -> sqlx::Result<(Vec<Constant>, Vec<NullTest>)> {
        let (tests, constants): (Vec<_>, _) =
            given.iter().partition(|(_, value)| value.get("null").is_some());
        let mut null_tests = Vec::new();
        for (name, value) in tests {
            let path = under(path, &[name]);
            let is_alone = value.as_object().is_some_and(|keys| keys.len() == 1);
            let Some(is_null) = value["null"].as_bool().filter(|_| is_alone) else {
                self.mistake(&path, "Give { null = true } or { null = false }, with no other key.");
                continue;
            };
            if let Some(column) = self.column(&path, table, name).map(|column| &table.columns[column]) {
                let (column, value_type) = (column.name.clone(), column.value_type.clone());
                null_tests.push(NullTest { column, value_type, is_null });
            }
        }
        Ok((self.constants(path, constants, table).await?, null_tests))
    }

    /// Each value is as for `constants`, or `{ now = … }`.
    pub(super) async fn created(
        &mut self,
        path: &[String],
        given: &IndexMap<String, Value>,
        table: &Table,
    ) -> sqlx::Result<(Vec<Constant>, Vec<Part>)> {
        let is_json =
            |name: &str| table.find(name).is_some_and(|c| table.columns[c].value_type.kind == Kind::Json);
        let (times, constants): (Vec<_>, _) =
            given.iter().partition(|(name, value)| value.get("now").is_some() && !is_json(name));
        let mut stamps = Vec::new();
        for (name, value) in times {
            let path = under(path, &[name]);
            let Some(column) = self.column(&path, table, name).map(|column| &table.columns[column]) else {
                continue;
            };
            if value.as_object().is_some_and(|keys| keys.len() > 1)
                || Now::deserialize(&value["now"]).is_err()
            {
                self.mistake(&path, "Give { now = \"insert\" }, with no other key.");
            } else if let Some(message) = unfit_for_now(&column.value_type) {
                self.mistake(&path, message);
            }
            stamps.push(Part { column: column.name.clone(), value_type: column.value_type.clone() });
        }
        Ok((self.constants(path, constants, table).await?, stamps))
    }

    /// Each value is a constant, `{ value = … }` or `{ param = "…" }`.
    async fn constants(
        &mut self,
        path: &[String],
        given: Vec<(&String, &Value)>,
        table: &Table,
    ) -> sqlx::Result<Vec<Constant>> {
        let mut constants = Vec::new();
        for (name, value) in given {
            let path = under(path, &[name]);
            let Some(column) = self.column(&path, table, name).map(|column| &table.columns[column]) else {
                continue;
            };
            let constant = value.get("value").unwrap_or(value);
            let text = text_of(constant);
            let is_odd = constant.is_null() || constant.is_object() && text.starts_with('{');
            let text = match value.get("param") {
                Some(param) => self.param(&path, &text_of(param)),
                None if is_odd && column.value_type.kind != Kind::Json => {
                    self.mistake(&path, "Give a single value, or { param = \"NAME\" }. In where, { null = true } asks for NULL.");
                    None
                }
                None => Some(text),
            };
            let text = self.constant(&path, text, &column.value_type).await?;
            constants.push(Constant {
                column: column.name.clone(),
                value_type: column.value_type.clone(),
                text,
            });
        }
        Ok(constants)
    }
}
