//! A target's `[lookups]`.

mod conditions;
mod parts;

use model::catalog::{Column, Kind, Table};
use model::names::shown;
use model::options::Mode;
use model::plan::{Constant, Lookup, NameSource, Part};
use model::target::{LookupRule, Missing};

use super::advice::{missing_index, name_index};
use super::resolver::{Resolver, under};
use crate::catalog::{self, Form, Searched};
use crate::sql::{qualified, quote};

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
        let Some(searched) = self.searched(path, &rule.table).await? else { return Ok(None) };
        let table = &searched.table;
        let (scope, null_tests) = self.conditions(&under(path, &["where"]), &rule.r#where, table).await?;
        let (mut create, mut stamps) = self.created(&under(path, &["create"]), &rule.create, table).await?;
        let is_unscoped = |column: &str| scope.iter().all(|set| set.column != column);
        create.retain(|constant| is_unscoped(&constant.column));
        stamps.retain(|stamp| is_unscoped(&stamp.column));
        let source =
            self.source(path, &searched, (rule.r#match.all(), &rule.value), rule.ignore_case, &scope);
        let (mut synonyms, mut reads) = (None, searched.reads.clone());
        if let Some(given) = &rule.synonyms {
            let path = under(path, &["synonyms"]);
            if rule.r#match.all().len() > 1 {
                let message = "A synonym is one name, and this lookup matches several columns. Remove synonyms, \
                               or look up in a view that lists them among the rows.";
                self.mistake(&path, message);
            } else if let Some(searched) = self.searched(&path, &given.table).await? {
                let columns = (std::slice::from_ref(&given.r#match), given.value.as_str());
                synonyms = self.source(&path, &searched, columns, rule.ignore_case, &[]);
                reads.extend(searched.reads);
            }
        }
        let Some((source, matched)) = source else { return Ok(None) };
        let missing = match rule.missing {
            // A mirror would delete the new row, as the file lacks it.
            Missing::Create if self.is_mirrored(table).await? => Missing::Reject,
            missing => missing,
        };
        let root_scope = self.root_scope(rule, table, &scope);
        let mut parts = matched.into_iter().map(|column| part(table, column, missing));
        let ids = table.position(&source.id_column).map(|ids| table.columns[ids].clone());
        self.lookup_ids.extend(ids.map(|ids| (name.to_owned(), ids)));
        let lookup = Lookup {
            name: name.to_owned(),
            source,
            synonyms: synonyms.map(|(source, _)| source),
            name_type: parts.next().map(|first| first.value_type).unwrap_or_default(),
            later_parts: parts.collect(),
            ignore_case: rule.ignore_case,
            scope,
            root_scope,
            null_tests,
            missing,
            create,
            stamps,
            reads,
        };
        if missing == Missing::Create {
            self.require_creatable(&under(path, &["missing"]), &lookup, &searched);
            self.lookup_tables.push(searched.table);
        }
        Ok(Some(lookup))
    }

    fn root_scope(&self, rule: &LookupRule, table: &Table, scope: &[Constant]) -> Vec<Constant> {
        if self.target.columns.values().any(|column| column.param.is_some()) {
            return Vec::new();
        }
        let params = rule.r#where.iter().filter(|(_, value)| value.get("param").is_some());
        let params = table.names_of(&Vec::from_iter(params.filter_map(|(name, _)| table.find(name))));
        scope.iter().filter(|constant| params.contains(&constant.column)).cloned().collect()
    }

    async fn is_mirrored(&mut self, table: &Table) -> sqlx::Result<bool> {
        Ok(self.options.mode() == Mode::Mirror
            && catalog::table(self.connection, &self.target.table)
                .await?
                .is_ok_and(|root| root.name == table.name))
    }

    async fn searched(&mut self, path: &[String], name: &str) -> sqlx::Result<Option<Searched>> {
        let path = under(path, &["table"]);
        if name.is_empty() {
            self.mistake(&path, "Say which table or view, as in table = \"customers\".");
            return Ok(None);
        }
        let found = catalog::searched(self.connection, name).await?;
        Ok(found.map_err(|missing| self.mistake(&path, missing.to_string())).ok())
    }

    fn require_creatable(&mut self, path: &[String], lookup: &Lookup, searched: &Searched) {
        let table = &searched.table;
        if searched.form != Form::Table {
            let message = format!(
                "{} is a view, so missing = \"create\" cannot add rows to it. Name the table that holds its rows, \
                 and narrow that with where.",
                table.name
            );
            self.mistake(path, message);
            return;
        }
        let is_given = |name: &str| {
            lookup.parts().iter().any(|(column, _)| *column == name)
                || lookup.scope.iter().chain(&lookup.create).any(|constant| constant.column == name)
                || lookup.stamps.iter().any(|stamp| stamp.column == name)
        };
        for test in lookup.null_tests.iter().filter(|test| test.is_null == is_given(&test.column)) {
            let (wanted, remedy) = match test.is_null {
                true => ("NULL", "Take it out of create and match"),
                false => ("a value", "Give it in create"),
            };
            let message = format!(
                "A new row of {} would not be found, as where asks for {wanted} in {}. {remedy}.",
                table.name,
                shown(&test.column)
            );
            self.mistake(path, message);
        }
        let is_set = |name: &str| is_given(name) || lookup.null_tests.iter().any(|test| test.column == name);
        // An identity column draws on its sequence without a grant.
        let serial = table.columns.iter().filter(|c| !c.is_identity && !is_set(&c.name));
        self.lookup_sequences.extend(serial.filter_map(|c| c.sequence.clone()));
        let needs = table.columns.iter().filter(|c| c.is_required() && !is_set(&c.name));
        for column in needs.filter(|_| !table.has_before_trigger) {
            let Column { name, value_type, .. } = column;
            let example = match value_type.kind.is_moment() {
                true => format!(", as in {name} = {{ now = \"insert\" }}"),
                false => String::new(),
            };
            let message = format!(
                "A new row of {} needs a value for \"{name}\". Give it in create{example}.",
                table.name
            );
            self.mistake(path, message);
        }
    }

    /// The source, and the places of its columns of names.
    fn source(
        &mut self,
        path: &[String],
        Searched { table, form, .. }: &Searched,
        (names, ids): (&[String], &str),
        ignore_case: bool,
        scope: &[Constant],
    ) -> Option<(NameSource, Vec<usize>)> {
        let at_match = under(path, &["match"]);
        let names: Vec<_> = names.iter().map(|name| self.column(&at_match, table, name)).collect();
        let ids = self.column(&under(path, &["value"]), table, ids);
        let (names, ids) = (names.into_iter().collect::<Option<Vec<_>>>()?, ids?);
        if names.is_empty() || (1..names.len()).any(|n| names[..n].contains(&names[n])) {
            self.mistake(&at_match, "Name at least one column, and none twice.");
            return None;
        }
        if ignore_case && !names.iter().any(|&column| table.columns[column].value_type.kind.is_text()) {
            self.mistake(&at_match, "With ignore_case, this must be a text column.");
        }
        if *form != Form::View {
            self.advise_index(table, &names, ignore_case, scope);
        }
        let (name_column, id_column) =
            (table.columns[names[0]].name.clone(), table.columns[ids].name.clone());
        Some((NameSource { table: table.name.clone(), name_column, id_column }, names))
    }

    /// An index that starts with any part of the name will do.
    fn advise_index(&mut self, table: &Table, names: &[usize], ignore_case: bool, scope: &[Constant]) {
        let is_folded = |column: usize| ignore_case && table.columns[column].value_type.kind.is_text();
        let warnings = names.iter().map(|&column| name_index(table, column, is_folded(column), scope));
        let Some(first) = warnings.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().next()) else {
            return;
        };
        let indexed = |&column: &usize| {
            let name = quote(&table.columns[column].name);
            if is_folded(column) { format!("lower({name})") } else { name }
        };
        let columns: Vec<_> = names.iter().map(indexed).collect();
        self.warnings.push(missing_index(first.advice.message, table, &columns));
    }
}

fn part(table: &Table, column: usize, missing: Missing) -> Part {
    let mut value_type = table.columns[column].value_type.clone();
    // A name too long for the column is merely unknown, or a synonym, unless it may have to be stored.
    if let Kind::Text { limit, padded } = &mut value_type.kind
        && missing != Missing::Create
    {
        *limit = None;
        // Such a name is cast, and the column's own type would cut it.
        if *padded {
            value_type.sql = qualified(&value_type.base);
        }
    }
    Part { column: table.columns[column].name.clone(), value_type }
}
