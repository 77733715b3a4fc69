//! Where each column's value comes from.

use model::catalog::{Column, Table};
use model::names::{shown, suggestion};
use model::plan::{Computed, Expression, Field, Fill, Input, Node, Purpose};
use model::target::{Child, ColumnRule};

use super::contradictions::contradiction;
use super::resolver::{Resolver, text_of, under};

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
        if let Some(message) = contradiction(rule) {
            self.mistake(path, message);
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
        } else if let Some(now) = rule.now {
            Fill::Now(now)
        } else if rule.occurrence {
            Fill::Occurrence
        } else {
            let lookup = rule.lookup.as_ref().and_then(|name| self.lookup_for(path, name, column));
            match &rule.sql {
                Some(sql) => {
                    let expression = Expression { sql: sql.clone(), inputs: Vec::new() };
                    Fill::Computed(Computed { expression, gives_text: false, lookup, update: rule.update })
                }
                None => Fill::Field(self.field(path, rule, column, lookup).await?),
            }
        })
    }

    fn lookup_for(&mut self, path: &[String], name: &String, column: &Column) -> Option<usize> {
        let known = &self.target.lookups;
        if !known.contains_key(name) {
            let near = suggestion(name, known.keys().map(String::as_str));
            self.mistake(
                path,
                format!("There is no lookup {}.{near} Define it under [lookups].", shown(name)),
            );
        }
        if let Some(ids) = self.lookup_ids.get(name).cloned() {
            self.require_fit(path, &ids, column);
        }
        self.plan.lookups.iter().position(|lookup| lookup.name == *name)
    }

    /// Applies the `map.COLUMN` and `drop.FIELD` options.
    pub(super) fn map(&mut self, root: &mut Node) {
        root.ignore.extend(self.options.dropped_fields().cloned());
        for (name, from) in &self.options.map {
            let path = under(&[], &["options", "map", name]);
            // A field that goes by its own name follows the column of that name.
            let column = root.table.find(name).filter(|&column| matches!(root.fills[column], Fill::Field(_)));
            let is_mapped = |input: &&mut Input| {
                (input.purpose, &input.name) == (Purpose::Expression, name)
                    && (column.is_none() || input.field.from.as_ref() == Some(name))
            };
            if let Some(input) = root.inputs.iter_mut().find(is_mapped) {
                (input.field.from, input.field.is_mapped) = (Some(from.clone()), true);
                if column.is_none() {
                    continue;
                }
            }
            match self.column(&path, &root.table, name).map(|column| &mut root.fills[column]) {
                Some(Fill::Field(field)) => (field.from, field.is_mapped) = (Some(from.clone()), true),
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
