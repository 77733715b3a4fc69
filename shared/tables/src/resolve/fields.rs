//! A target's `[fields]`.

use model::names::shown;
use model::plan::{Field, Input, Node, Purpose};
use model::target::Child;

use super::resolver::{Resolver, under};
use crate::catalog;

/// SQL gives these a value of its own, which would stand in for the field's without an error.
#[rustfmt::skip]
const TAKEN: [&str; 15] = [
    "user", "current_user", "session_user", "system_user", "current_role", "current_catalog", "current_schema",
    "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp", "true", "false", "null",
];
/// PostgreSQL cuts a longer name.
const LONGEST_NAME: usize = 63;

impl Resolver<'_> {
    pub(super) async fn fields(
        &mut self,
        path: &[String],
        rule: &Child,
        node: &mut Node,
    ) -> sqlx::Result<()> {
        for (name, rule) in &rule.fields {
            let path = under(path, &["fields", name]);
            if TAKEN.contains(&name.as_str()) || !(1..=LONGEST_NAME).contains(&name.len()) {
                let name = shown(name);
                self.mistake(
                    &path,
                    format!("SQL cannot use {name} as a name. Choose another, with from = {name}."),
                );
                continue;
            }
            self.refuse_empty_from(&path, rule.from.as_slice());
            let given = rule.r#type.as_deref().unwrap_or("text");
            let Some(value_type) = catalog::named_type(self.connection, given).await? else {
                let message = format!(
                    "There is no type {} that a value can have. Give one such as text, numeric or date.",
                    shown(given)
                );
                self.mistake(&under(&path, &["type"]), message);
                continue;
            };
            let (label, description) = (rule.label.clone(), rule.description.clone());
            let field = Field {
                from: Some(rule.from.as_ref().unwrap_or(name).clone()),
                label,
                description,
                ..Field::default()
            };
            node.inputs.push(Input {
                purpose: Purpose::Expression,
                name: name.clone(),
                value_type,
                field,
                inherited: None,
            });
        }
        Ok(())
    }
}
