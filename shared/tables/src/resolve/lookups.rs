//! A target's `[lookups]`.

use indexmap::IndexMap;
use model::catalog::{Kind, Table};
use model::plan::{Constant, Lookup, NameSource};
use model::target::{LookupRule, Missing};
use serde_json::Value;

use super::columns::text_of;
use super::resolver::{Resolver, under};

impl Resolver<'_> {
    pub(super) async fn lookups(&mut self) -> sqlx::Result<()> {
        for (name, rule) in &self.target.lookups {
            let lookup = self.lookup(&under(&[], &["lookups", name]), name, rule).await?;
            self.plan.lookups.extend(lookup);
        }
        Ok(())
    }

    async fn lookup(
        &mut self,
        path: &[String],
        name: &str,
        rule: &LookupRule,
    ) -> sqlx::Result<Option<Lookup>> {
        let Some(table) = self.table(path, &rule.table).await? else { return Ok(None) };
        let scope = self.constants(&under(path, &["where"]), &rule.r#where, &table).await?;
        let mut create = self.constants(&under(path, &["create"]), &rule.create, &table).await?;
        create.retain(|constant| scope.iter().all(|set| set.column != constant.column));
        let source = self.source(path, &table, (&rule.r#match, &rule.value), rule.ignore_case, &scope);
        let mut synonyms = None;
        if let Some(given) = &rule.synonyms {
            let path = under(path, &["synonyms"]);
            if let Some(table) = self.table(&path, &given.table).await? {
                synonyms = self.source(&path, &table, (&given.r#match, &given.value), rule.ignore_case, &[]);
            }
        }
        let Some((source, matched)) = source else { return Ok(None) };
        if rule.missing == Missing::Create {
            let is_set = |name: &String| {
                *name == source.name_column || scope.iter().chain(&create).any(|c| c.column == *name)
            };
            // An identity column draws on its sequence without a grant.
            let serial = table.columns.iter().filter(|c| !c.is_identity && !is_set(&c.name));
            self.lookup_sequences.extend(serial.filter_map(|c| c.sequence.clone()));
            let needs =
                table.columns.iter().filter(|c| c.not_null && c.default.is_none() && !is_set(&c.name));
            for column in needs.filter(|_| !table.has_before_trigger) {
                let message = format!(
                    "A new row of {} needs a value for \"{}\". Give it in create.",
                    table.name, column.name
                );
                self.mistake(&under(path, &["missing"]), message);
            }
        }
        let mut name_type = table.columns[matched].value_type.clone();
        // A name too long for the column is merely unknown, or a synonym, unless it may have to be stored.
        if let Kind::Text { limit, padded: false } = &mut name_type.kind
            && rule.missing != Missing::Create
        {
            *limit = None;
        }
        let ids = table.position(&source.id_column).map(|ids| table.columns[ids].clone());
        self.lookup_ids.extend(ids.map(|ids| (name.to_owned(), ids)));
        Ok(Some(Lookup {
            name: name.to_owned(),
            source,
            synonyms: synonyms.map(|(source, _)| source),
            name_type,
            ignore_case: rule.ignore_case,
            scope,
            missing: rule.missing,
            create,
        }))
    }

    /// The source, and the place of its column of names.
    fn source(
        &mut self,
        path: &[String],
        table: &Table,
        (names, ids): (&str, &str),
        ignore_case: bool,
        scope: &[Constant],
    ) -> Option<(NameSource, usize)> {
        let (names, ids) = (
            self.column(&under(path, &["match"]), table, names),
            self.column(&under(path, &["value"]), table, ids),
        );
        let (names, ids) = (names?, ids?);
        if ignore_case && !table.columns[names].value_type.kind.is_text() {
            self.mistake(&under(path, &["match"]), "With ignore_case, this must be a text column.");
        }
        self.warnings.extend(super::advice::name_index(table, names, ignore_case, scope));
        let (name_column, id_column) = (table.columns[names].name.clone(), table.columns[ids].name.clone());
        Some((NameSource { table: table.name.clone(), name_column, id_column }, names))
    }

    /// Each value is a constant, `{ value = … }` or `{ param = "…" }`.
    async fn constants(
        &mut self,
        path: &[String],
        given: &IndexMap<String, Value>,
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
                    self.mistake(&path, "Give a single value, or { param = \"NAME\" }.");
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
