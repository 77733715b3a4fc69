//! Where each column's value comes from.

use model::catalog::{Column, Kind, Table};
use model::names::{shown, suggestion};
use model::plan::{Field, Fill, Node};
use model::target::{Child, ColumnRule};
use serde_json::Value;

use super::resolver::{Resolver, under};

impl Resolver<'_> {
    pub(super) async fn fills(
        &mut self,
        path: &[String],
        rule: &Child,
        table: &Table,
    ) -> sqlx::Result<Vec<Fill>> {
        let by_name =
            |column: &Column| if column.generated { Fill::Generated } else { Fill::Field(Field::default()) };
        let mut fills: Vec<_> = table.columns.iter().map(by_name).collect();
        for (name, rule) in &rule.columns {
            let path = under(path, &["columns", name]);
            if let Some(column) = self.column(&path, table, name) {
                fills[column] = self.fill(&path, rule, &table.columns[column]).await?;
            }
        }
        Ok(fills)
    }

    async fn fill(&mut self, path: &[String], rule: &ColumnRule, column: &Column) -> sqlx::Result<Fill> {
        let reads_field = rule.from.is_some() || rule.truncate_bytes.is_some() || rule.lookup.is_some();
        let sources = [reads_field, rule.param.is_some(), rule.value.is_some(), rule.ordinal, rule.import_id];
        if sources.iter().filter(|&&given| given).count() > 1 {
            self.mistake(
                path,
                "A column has one source: keep one of from, param, value, ordinal and import_id.",
            );
        }
        if column.generated {
            self.mistake(path, "The database computes this column, so it cannot be set. Remove the entry.");
        }
        let value_type = &column.value_type;
        Ok(if let Some(name) = &rule.param {
            let value = self.param(path, name);
            let value = self.constant(path, value, value_type).await?;
            self.spelt.insert(name.clone(), value.clone());
            Fill::Constant(value)
        } else if let Some(value) = &rule.value {
            Fill::Constant(self.constant(path, Some(text_of(value)), value_type).await?)
        } else if rule.ordinal {
            self.constant(path, Some("1".to_owned()), value_type).await?;
            Fill::Ordinal
        } else if rule.import_id {
            self.constant(path, Some(uuid::Uuid::max().to_string()), value_type).await?;
            Fill::ImportId
        } else {
            if let Some(ids) = rule.lookup.as_ref().and_then(|name| self.lookup_ids.get(name)).cloned() {
                self.require_fit(path, &ids, column);
            }
            Fill::Field(self.field(path, rule, &value_type.kind))
        })
    }

    fn field(&mut self, path: &[String], rule: &ColumnRule, kind: &Kind) -> Field {
        let known = &self.target.lookups;
        let lookup = rule.lookup.as_ref().and_then(|name| {
            if !known.contains_key(name) {
                let near = suggestion(name, known.keys().map(String::as_str));
                self.mistake(
                    path,
                    format!("There is no lookup {}.{near} Define it under [lookups].", shown(name)),
                );
            }
            self.plan.lookups.iter().position(|lookup| lookup.name == *name)
        });
        if rule.truncate_bytes == Some(0)
            || rule.truncate_bytes.is_some() && rule.lookup.is_none() && !kind.is_text()
        {
            self.mistake(path, "truncate_bytes takes a number above 0, and is for text columns and lookups.");
        }
        Field { from: rule.from.clone(), truncate_bytes: rule.truncate_bytes, lookup }
    }

    /// Applies the `map.COLUMN` options.
    pub(super) fn map(&mut self, root: &mut Node) {
        for (name, from) in &self.options.map {
            let path = under(&[], &["options", "map", name]);
            match self.column(&path, &root.table, name).map(|column| &mut root.fills[column]) {
                Some(Fill::Field(field)) => field.from = Some(from.clone()),
                Some(_) => self
                    .mistake(&path, format!("No file can set column {}. Leave it out of map.", shown(name))),
                None => {}
            }
        }
    }

    /// Closes the columns that a file may not set.
    pub(super) fn close(&mut self, path: &[String], rule: &Child, node: &mut Node) {
        let path = under(path, &["writable"]);
        let writable: Option<Vec<_>> = (rule.writable.as_ref())
            .map(|names| names.iter().filter_map(|name| self.column(&path, &node.table, name)).collect());
        for (place, column) in node.table.columns.iter().enumerate() {
            let is_open = match &writable {
                Some(writable) => writable.contains(&place),
                // One tenant's explicit ids would take another's, and push the shared sequence to its end.
                None => self.target.params.is_empty() || column.sequence.is_none(),
            };
            let means_it = |name: &&String| node.table.find(name) == Some(place);
            let is_named = rule.columns.keys().any(|name| means_it(&name))
                || node.named_key.iter().flatten().any(|&c| c == place);
            if !is_open && !is_named && matches!(node.fills[place], Fill::Field(_)) {
                node.fills[place] = Fill::Closed;
                if let Some(name) = self.options.map.keys().find(means_it).filter(|_| node.parent.is_none()) {
                    let message =
                        format!("Column {} is not writable. Leave it out of map.", shown(&column.name));
                    self.mistake(&under(&[], &["options", "map", name]), message);
                }
            }
        }
    }
}

pub(super) fn text_of(value: &Value) -> String {
    // This is how a TOML date or time arrives.
    let value = value.get("$__toml_private_datetime").unwrap_or(value);
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
