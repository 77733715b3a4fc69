//! From a target to a plan: every name is checked against the catalog.

mod actor;
pub mod advice;
mod attachments;
mod columns;
mod findings;
mod grants;
mod lookups;
mod tree;

use std::collections::HashMap;

use model::Params;
use model::catalog::{Column, Kind, Name, Table, ValueType};
use model::names::{shown, suggestion};
use model::options::Options;
use model::plan::Plan;
use model::target::Target;
use sqlx::PgConnection;

pub use self::findings::{Advice, Mistake, Path, Warning};
pub use self::tree::table_spellings;
use crate::catalog;
use crate::staging::read_constant;

pub struct Resolved {
    pub plan: Plan,
    pub warnings: Vec<Warning>,
    /// The params as their columns spell them, so that 7 and 07 are one value.
    pub params: Params,
}

/// With no `params`, the target alone is checked, and the plan is not fit to write with.
pub async fn resolve(
    connection: &mut PgConnection,
    target: &Target,
    options: &Options,
    params: Option<&Params>,
) -> sqlx::Result<Result<Resolved, Vec<Mistake>>> {
    let mut resolver = Resolver {
        connection,
        target,
        options,
        params,
        plan: Plan::default(),
        mistakes: Vec::new(),
        warnings: Vec::new(),
        spelt: params.cloned().unwrap_or_default(),
        lookup_ids: HashMap::new(),
        lookup_sequences: Vec::new(),
    };
    for name in &target.once {
        resolver.param(&["once".into()], name);
    }
    resolver.allow();
    resolver.actor().await?;
    resolver.lookups().await?;
    resolver.attachment_store();
    resolver.tree().await?;
    resolver.returning();
    resolver.finalize().await?;
    resolver.grants().await?;
    let Resolver { plan, mistakes, warnings, spelt, .. } = resolver;
    Ok(if mistakes.is_empty() { Ok(Resolved { plan, warnings, params: spelt }) } else { Err(mistakes) })
}

struct Resolver<'a> {
    connection: &'a mut PgConnection,
    target: &'a Target,
    options: &'a Options,
    params: Option<&'a Params>,
    plan: Plan,
    mistakes: Vec<Mistake>,
    warnings: Vec<Warning>,
    spelt: Params,
    /// The `value` column of each lookup.
    lookup_ids: HashMap<String, Column>,
    /// Those that lookups draw on to create rows, as SQL.
    lookup_sequences: Vec<String>,
}

fn under(path: &[String], keys: &[&str]) -> Path {
    path.iter().cloned().chain(keys.iter().map(|&key| key.to_owned())).collect()
}

impl Resolver<'_> {
    fn mistake(&mut self, path: &[String], advice: impl Into<Advice>) {
        self.mistakes.push(Mistake::new(path, advice));
    }

    async fn table(&mut self, path: &[String], name: &str) -> sqlx::Result<Option<Table>> {
        let path = under(path, &["table"]);
        if name.is_empty() {
            self.mistake(&path, "Say which table, as in table = \"orders\".");
            return Ok(None);
        }
        let found = catalog::table(self.connection, name).await?;
        Ok(found.map_err(|missing| self.mistake(&path, missing.to_string())).ok())
    }

    fn column(&mut self, path: &[String], table: &Table, name: &str) -> Option<usize> {
        let found = table.find(name);
        if found.is_none() {
            let near = suggestion(name, table.column_names());
            self.mistake(path, format!("Table {} has no column {}.{near}", table.name, shown(name)));
        }
        found
    }

    /// Checks that one column's values can be copied into another.
    fn require_fit(&mut self, path: &[String], from: &Column, to: &Column) {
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
    fn param(&mut self, path: &[String], name: &str) -> Option<String> {
        if !self.target.params.iter().any(|param| param == name) {
            let near = suggestion(name, self.target.params.iter().map(String::as_str));
            self.mistake(
                path,
                format!("{} is not among the target's params.{near} List it in params.", shown(name)),
            );
        }
        self.params?.get(name).cloned()
    }

    /// Checks that a column can hold a param or a constant.
    async fn constant(
        &mut self,
        path: &[String],
        text: Option<String>,
        value_type: &ValueType,
    ) -> sqlx::Result<String> {
        let Some(text) = text else { return Ok(String::new()) };
        let unfit = |refusal| format!("{} does not fit type {}: {refusal}.", shown(&text), value_type.sql);
        let read = match records::unmistakable(&text, &value_type.kind) {
            Ok(plain) => read_constant(self.connection, &self.plan, &plain, value_type).await?.map_err(unfit),
            refused => refused,
        };
        Ok(read.unwrap_or_else(|message| {
            let is_params = self.params.is_some_and(|params| params.values().any(|value| *value == text));
            self.mistakes.push(Mistake { is_params, ..Mistake::new(path, message) });
            text
        }))
    }

    fn allow(&mut self) {
        for name in self.target.allow.iter().filter(|name| !Options::PRIVILEGED.contains(&name.as_str())) {
            let advice = match Options::NAMES.contains(&name.as_str()) {
                true => " Anyone may give it, so leave it out.".to_owned(),
                false => suggestion(name, Options::PRIVILEGED.iter().copied()),
            };
            self.mistake(
                &["allow".into()],
                format!("{} is not an option that needs allowing.{advice}", shown(name)),
            );
        }
    }

    fn returning(&mut self) {
        let (Some(names), Some(root)) = (&self.options.returning, self.plan.nodes.first()) else { return };
        let (table, path) = (root.table.clone(), under(&[], &["options", "returning"]));
        for name in names {
            let column =
                self.column(&path, &table, name).filter(|column| !self.plan.returning.contains(column));
            self.plan.returning.extend(column);
        }
    }

    async fn finalize(&mut self) -> sqlx::Result<()> {
        let Some(given) = &self.target.finalize else { return Ok(()) };
        let functions: Vec<(String, String, String)> = sqlx::query_as(
            "select n.nspname::text, p.proname::text, p.oid::regproc::text
             from pg_proc p join pg_namespace n on n.oid = p.pronamespace
             where p.proargtypes = '2950 3802'::oidvector and p.prokind = 'f' order by pg_function_is_visible(p.oid) desc",
        )
        .fetch_all(&mut *self.connection)
        .await?;
        let names: Vec<_> = functions
            .iter()
            .map(|(schema, name, _)| Name { schema: schema.clone(), name: name.clone() })
            .collect();
        let spellings = catalog::spellings(given);
        let is_meant = |name: &&Name| {
            spellings.contains(&crate::sql::qualified(name))
                || spellings.contains(&crate::sql::quote(&name.name))
        };
        self.plan.finalize = names.iter().find(is_meant).cloned();
        if self.plan.finalize.is_none() {
            let near = suggestion(given, functions.iter().map(|(_, _, shown)| shown.as_str()));
            let message = format!(
                "There is no function {} that takes (import_id uuid, params jsonb).{near}",
                shown(given)
            );
            self.mistake(&["finalize".into()], message);
        }
        Ok(())
    }
}
