//! From a target to a plan: every name is checked against the catalog.

mod actor;
pub mod advice;
mod attachments;
mod columns;
mod contradictions;
mod expressions;
mod fields;
mod findings;
mod grants;
mod journal;
mod key;
mod labels;
mod lookups;
mod occurrence;
mod reading;
mod resolver;
mod soft_delete;
mod tree;
mod writing;

use std::collections::HashMap;

use model::Params;
use model::catalog::Name;
use model::names::{shown, suggestion};
use model::options::Options;
use model::plan::Plan;
use model::target::{Right, Target};
use sqlx::PgConnection;
use strum::VariantNames;

pub use self::findings::{Advice, Mistake, Path, Warning};
pub use self::grants::Grants;
pub(crate) use self::grants::Needs;
use self::resolver::{Resolver, under};
pub use self::tree::table_spellings;
use crate::catalog;
use crate::sql::{qualified, quote};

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
    grants: Grants,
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
        lookup_tables: Vec::new(),
    };
    for name in &target.once {
        resolver.param(&["once".into()], name);
    }
    resolver.allow();
    resolver.actor().await?;
    resolver.lookups().await?;
    resolver.attachment_store();
    // A set has no table of its own, and its targets are resolved one by one.
    if !target.is_set() {
        resolver.tree().await?;
    }
    resolver.returning();
    resolver.finalize().await?;
    if grants == Grants::Checked {
        resolver.grants().await?;
    }
    resolver.journal().await?;
    let Resolver { plan, mistakes, warnings, spelt, .. } = resolver;
    Ok(if mistakes.is_empty() { Ok(Resolved { plan, warnings, params: spelt }) } else { Err(mistakes) })
}

impl Resolver<'_> {
    fn allow(&mut self) {
        let words = [Options::PRIVILEGED, Right::VARIANTS].concat();
        for name in self.target.allow.iter().filter(|name| !words.contains(&name.as_str())) {
            let advice = match Options::NAMES.contains(&name.as_str()) {
                true => " Anyone may give it, so leave it out.".to_owned(),
                false => suggestion(name, words.iter().copied()),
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
        let mut names = functions.iter().cloned().map(|(schema, name, _)| Name { schema, name });
        let spellings = catalog::spellings(given);
        self.plan.finalize =
            names.find(|name| spellings.contains(&qualified(name)) || spellings.contains(&quote(&name.name)));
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
