//! Leaving the foreign keys of a cycle unchecked until all its tables have been written.

use std::collections::HashSet;
use std::sync::Arc;

use model::batch::Batch;
use model::catalog::ForeignKey;
use model::plan::{Actor, DeferredKey, LinkEnd, Node, Plan};
use model::reject::{Code, Reject};
use postgres::fault::records_fault;
use sqlx::{AssertSqlSafe, PgConnection};

use crate::journal::journaled;
use crate::links::{digest, digests};
use crate::refusal::KEEP;
use crate::scope::constants;
use crate::sql::{self, Statement, all_of, compare, qualified, quote, stored};
use crate::{actor, scans};

/// The values to look for at once. A further search finds the rest.
const MOST_DANGLING: usize = 1_000_000;

/// How an attempt ends meanwhile: it checks the tables' other deferrable constraints, by name.
pub struct Deferral {
    keep: Arc<str>,
    actor: Actor,
}

impl Deferral {
    /// None if these plans, which share an actor, defer nothing.
    pub async fn begin(connection: &mut PgConnection, plans: &[&Plan]) -> sqlx::Result<Option<Self>> {
        let keys = plans.iter().flat_map(|plan| &plan.deferred);
        let (schemas, names): (Vec<_>, Vec<_>) =
            keys.map(|key| (key.table.schema.clone(), key.name.clone())).unzip();
        if names.is_empty() {
            return Ok(None);
        }
        let tables: Vec<_> =
            plans.iter().flat_map(|plan| &plan.nodes).map(|node| qualified(&node.table.name)).collect();
        let query = sqlx::query_scalar(
"select string_agg(distinct format('%I.%I', nspname, conname), ', ')
             from pg_constraint join pg_namespace n on n.oid = connamespace
             where condeferrable and conparentid = 0 and array[conrelid, confrelid] && $1::text[]::regclass[]::oid[]
               and (nspname::text, conname::text) not in (select * from unnest($2::text[], $3::text[]))
               and has_schema_privilege(coalesce($4::text::name, current_user), n.oid, 'USAGE')",
);
        let actor = plans[0].actor.clone();
        let others: Option<String> =
            query.bind(tables).bind(schemas).bind(names).bind(&actor.role).fetch_one(connection).await?;
        let check = others.map(|others| format!("SET CONSTRAINTS {others} IMMEDIATE; ")).unwrap_or_default();
        Ok(Some(Self { keep: format!("{check}RELEASE attempt").into(), actor }))
    }

    /// Checks all that was left. After a refusal, which is the inner error, the rows are still there to be searched.
    pub async fn end(&self, connection: &mut PgConnection) -> sqlx::Result<sqlx::Result<()>> {
        sqlx::raw_sql("SAVEPOINT deferral").execute(&mut *connection).await?;
        scans::begin_write(connection, &self.actor).await?;
        let (outcome, end) = match scans::end_write(connection, &self.actor).await {
            Err(error) if records_fault(&error).is_some() => {
                (Err(error), "ROLLBACK TO deferral; RELEASE deferral")
            }
            outcome => (Ok(outcome?), "RELEASE deferral"),
        };
        sqlx::raw_sql(end).execute(connection).await.map(|_| outcome)
    }
}

/// Ends an attempt, unless a deferred constraint refuses it.
pub(crate) async fn keep_attempt(
    connection: &mut PgConnection,
    deferral: Option<&Deferral>,
) -> sqlx::Result<()> {
    match deferral {
        Some(deferral) => {
            sqlx::raw_sql(AssertSqlSafe(deferral.keep.clone())).execute(connection).await.map(drop)
        }
        None => sqlx::raw_sql(KEEP).execute(connection).await.map(drop),
    }
}

/// The values for which a deferred key finds no row.
pub struct Dangling<'a> {
    plan: &'a Plan,
    key: &'a ForeignKey,
    end: LinkEnd,
    digests: HashSet<u128>,
}

impl<'a> Dangling<'a> {
    /// For each of the plan's deferred keys that has any.
    pub async fn find(connection: &mut PgConnection, plan: &'a Plan) -> sqlx::Result<Vec<Self>> {
        let mut all = Vec::new();
        for (node, own) in plan.nodes.iter().enumerate() {
            for key in &own.table.foreign_keys {
                let is_it = |deferred: &DeferredKey| {
                    (&deferred.table, &deferred.name) == (&own.table.name, &key.name)
                };
                if plan.deferred.iter().any(is_it) {
                    let columns =
                        key.columns.iter().copied().filter(|&column| own.fills[column].is_staged()).collect();
                    let end = LinkEnd { link: 0, node, columns, ignores_case: false, constraint: None };
                    let mut dangling = Self { plan, key, end, digests: HashSet::new() };
                    dangling.read(connection, own).await?;
                    all.extend((!dangling.digests.is_empty()).then_some(dangling));
                }
            }
        }
        Ok(all)
    }

    async fn read(&mut self, connection: &mut PgConnection, node: &Node) -> sqlx::Result<()> {
        let (mut statement, columns, parent) =
            (Statement::default(), &node.table.columns, qualified(&self.key.references));
        let ours: Vec<_> = self.key.columns.iter().map(|&column| stored(&columns[column])).collect();
        let same = self.key.columns.iter().zip(&self.key.referenced_columns).map(|(&column, theirs)| {
            compare(
                &format!("p.{}", quote(theirs)),
                "=",
                &stored(&columns[column]),
                &columns[column].value_type,
            )
        });
        let selected = self.end.columns.iter().map(|&column| journaled(&columns[column]));
        // A foreign key sees the rows that a policy would hide from this query.
        let sql = format!(
"SELECT DISTINCT {} FROM {} t WHERE {} AND ROW({}) IS NOT NULL AND NOT row_security_active({}::text)
             AND NOT EXISTS (SELECT FROM {parent} p WHERE {}) LIMIT {MOST_DANGLING}",
sql::join(selected, ", ", "1"),
qualified(&node.table.name),
all_of(constants(node, &mut statement)),
ours.join(", "),
statement.bind(&parent),
all_of(same),
);
        actor::enter(connection, &self.plan.actor).await?;
        scans::allow(connection, true).await?;
        let reading = statement.for_each(connection, sql, |row| {
            let values = self
                .end
                .columns
                .iter()
                .enumerate()
                .map(|(at, &column)| (sql::cell(row, at), &columns[column].value_type.kind));
            self.digests.extend(digest(&self.end, values));
        });
        reading.await?;
        scans::allow(connection, false).await?;
        actor::leave(connection, &self.plan.actor).await
    }

    /// If the record has one of them.
    pub fn reject(&self, batch: &Batch, record: usize) -> Option<Reject> {
        let node = &self.plan.nodes[self.end.node];
        digests(self.plan, batch, &self.end, record).iter().any(|digest| self.digests.contains(digest)).then(
            || {
                let place = match self.end.columns[..] {
                    [column] if node.parent.is_none() => node.slot_name(column),
                    _ => &node.field,
                };
                let place = Some(place.to_owned()).filter(|place| !place.is_empty());
                let start = place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
                let message = format!(
                    "{start}foreign key \"{}\" finds no such row in {}.",
                    self.key.name, self.key.references
                );
                Reject {
                    constraint: Some(self.key.name.clone()),
                    ..Reject::new(&batch.records[record], Code::ForeignKey, place, message)
                }
            },
        )
    }
}
