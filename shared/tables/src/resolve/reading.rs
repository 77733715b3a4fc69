//! How a field becomes a value: `trim`, `values`, `blank`, `split`, `default` and `truncate_bytes`.

use std::collections::HashSet;

use model::catalog::{Column, Kind, ValueType};
use model::names::shown;
use model::plan::{Field, Node};
use model::target::{Child, ColumnRule, Names};
use records::OwnTexts;
use serde_json::Value;

use super::resolver::{Resolver, text_of, under};

const EMPTY_SPLIT: &str = "Give split the text that parts the pieces, as in split = \";\".";

impl Resolver<'_> {
    pub(super) async fn field(
        &mut self,
        path: &[String],
        rule: &ColumnRule,
        column: &Column,
        lookup: Option<usize>,
    ) -> sqlx::Result<Field> {
        let kind = &column.value_type.kind;
        if rule.truncate_bytes == Some(0)
            || rule.truncate_bytes.is_some() && rule.lookup.is_none() && !kind.is_text()
        {
            self.mistake(path, "truncate_bytes takes a number above 0, and is for text columns and lookups.");
        }
        // Alone, an empty name is a JSON key that stored targets may read.
        if let Some(Names::Several(names)) = &rule.from {
            self.refuse_empty_from(path, names);
        }
        let field = Field {
            from: rule.from.as_ref().and_then(|from| from.all().first().cloned()),
            truncate_bytes: rule.truncate_bytes,
            lookup,
            trim: rule.trim,
            blank: rule.blank,
            values: rule.values.iter().map(|(from, to)| (from.clone(), own_text(to))).collect(),
            split: rule.split.clone(),
            default: rule.default.as_ref().map(own_text),
            update: rule.update,
            label: rule.label.clone(),
            description: rule.description.clone(),
            is_mapped: false,
        };
        let value_type =
            lookup.map_or(&column.value_type, |lookup| &self.plan.lookups[lookup].name_type).clone();
        if let Some(message) = misplaced_split(rule, column) {
            self.mistake(&under(path, &["split"]), message);
        } else if lookup.is_some() == rule.lookup.is_some() {
            self.check_listed(path, rule, &value_type.kind);
            let later =
                lookup.map(|lookup| self.plan.lookups[lookup].later_parts.clone()).unwrap_or_default();
            // Every part of a name takes the same replacements.
            for value_type in std::iter::once(value_type).chain(later.into_iter().map(|part| part.value_type))
            {
                self.check_own_texts(path, &field, &value_type).await?;
            }
        }
        Ok(field)
    }

    pub(super) fn refuse_empty_from(&mut self, path: &[String], names: &[String]) {
        if names.iter().any(|name| name.trim().is_empty()) {
            self.mistake(
                &under(path, &["from"]),
                "from has an empty name. Give the name of a field in the file.",
            );
        }
    }

    /// Refuses the entries of `values` that could never apply.
    fn check_listed(&mut self, path: &[String], rule: &ColumnRule, kind: &Kind) {
        let is_trimmed = !kind.is_text() || rule.trim == Some(true);
        for (listed, replacement) in &rule.values {
            let path = under(path, &["values", listed]);
            if replacement.is_null() {
                self.mistake(
                    &path,
                    "A replacement cannot be null. Give \"\" for a blank, or the null option's text.",
                );
            } else if is_trimmed && listed.trim() != listed {
                let message = format!(
                    "The field is trimmed before it is looked for, so it is never {}. Remove the spaces.",
                    shown(listed)
                );
                self.mistake(&path, message);
            }
        }
    }

    /// Checks that the slot's type takes the `default` and each replacement.
    async fn check_own_texts(
        &mut self,
        path: &[String],
        field: &Field,
        value_type: &ValueType,
    ) -> sqlx::Result<()> {
        let (null, mut seen) = (self.options.null.as_ref(), HashSet::new());
        let replacements = field
            .values
            .iter()
            .filter(|&(_, text)| !text.is_empty() && null != Some(text) && seen.insert(text));
        let mut texts: Vec<_> =
            replacements.map(|(listed, text)| (under(path, &["values", listed]), text)).collect();
        texts.extend(field.default.iter().map(|text| (under(path, &["default"]), text)));
        for (path, text) in texts {
            let read =
                OwnTexts::new(field, &value_type.kind, self.options).and_then(|mut own| own.input_text(text));
            let read = match read {
                Ok(plain) if value_type.kind.is_read_by_server() || value_type.is_domain => {
                    self.spelling(text, &plain, value_type).await?
                }
                read => read,
            };
            if let Err(message) = read {
                self.mistake(&path, message);
            }
        }
        Ok(())
    }

    /// Makes one child of each piece of the parent's field.
    pub(super) fn split(&mut self, path: &[String], rule: &Child, node: &mut Node) {
        let Some(separator) = &rule.split else { return };
        let sources = node.field_slots().filter_map(|(_, field)| field.from.as_deref());
        let (pieces, others): (Vec<_>, Vec<_>) = sources.partition(|&from| from == ".");
        let message = if separator.is_empty() {
            Some(EMPTY_SPLIT.to_owned())
        } else if pieces.is_empty() {
            Some("No column takes the pieces that split makes. Give one of them from = \".\".".to_owned())
        } else if let Some(other) = others.first() {
            Some(format!(
                "With split, a child has only its piece, and no field {}. Give from = \".\", or remove split.",
                shown(other)
            ))
        } else if !rule.children.is_empty() || !rule.group_by.is_empty() {
            Some("With split, a child is one piece of a field, so it has neither children nor group_by. Remove them, or split.".to_owned())
        } else {
            None
        };
        if let Some(message) = message {
            self.mistake(&under(path, &["split"]), message);
        }
        node.split = Some(separator.clone());
    }
}

/// Why this column cannot have its `split`.
fn misplaced_split(rule: &ColumnRule, column: &Column) -> Option<String> {
    let as_children =
        "To make a row of each piece, give split to children, with from = \".\" on their column.";
    Some(match rule.split.as_deref()? {
        "" => EMPTY_SPLIT.to_owned(),
        _ if rule.lookup.is_some() => {
            format!("A lookup takes one name, so it cannot have split. {as_children}")
        }
        _ if rule.attachment => format!("An attachment is one part, so it cannot have split. {as_children}"),
        _ if matches!(column.value_type.kind, Kind::Array(_)) => return None,
        _ => {
            let (name, sql) = (shown(&column.name), &column.value_type.sql);
            format!("split fills an array, but column {name} is {sql}. {as_children}")
        }
    })
}

/// A TOML or JSON value as a field would have it. An array or a table is JSON, with its dates as strings.
fn own_text(value: &Value) -> String {
    fn plain(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(plain).collect(),
            Value::Object(_) if !text_of(value).starts_with('{') => text_of(value).into(),
            Value::Object(members) => {
                members.iter().map(|(name, value)| (name.clone(), plain(value))).collect()
            }
            single => single.clone(),
        }
    }
    text_of(&plain(value))
}
