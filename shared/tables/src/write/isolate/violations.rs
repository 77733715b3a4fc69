//! One query for all the rows that break a rule which the database has just named.

use std::collections::HashMap;

use model::catalog::{Check, ForeignKey, Index};
use model::cells::Cell;
use model::plan::Fill;
use postgres::Fault;
use sqlx::PgConnection;

use super::explain::{Breach, Rule};
use crate::sql::{self, all_of, compare, qualified, quote};
use crate::write::changes::{ChangeSet, Changes, Write};
use crate::write::frame::{Input, stored};
use crate::write::rules::is_left_by_update;
use crate::write::statement::matching::{equals, table};

pub struct Culprit {
    /// In the batch.
    pub row: usize,
    pub detail: Option<String>,
}

#[derive(Default)]
pub struct Violations {
    pub culprits: Vec<Culprit>,
    /// The database would refuse each of them. Otherwise they are suspects, and it must be asked.
    pub certain: bool,
}

/// May leave the transaction aborted: the caller rolls back to its savepoint afterwards.
pub async fn find(
    connection: &mut PgConnection,
    set: &ChangeSet<'_>,
    breach: &Breach<'_>,
) -> sqlx::Result<Violations> {
    let (Some(node), Some(rule)) = (breach.node, breach.rule) else { return Ok(Violations::default()) };
    let plan = set.writer.plan;
    let certain = match rule {
        Rule::ForeignKey(key) if key.is_inexact => return Ok(Violations::default()),
        // An orphan is tried again before it is rejected.
        _ if breach.makes_orphans() => true,
        _ if plan.nodes[node].table.has_before_trigger => false,
        Rule::NotNull(_) | Rule::Check(_) => true,
        // The attempt's own rows in the other table have been rolled back.
        Rule::ForeignKey(key) => {
            let written =
                plan.nodes.iter().map(|n| &n.table.name).chain(plan.lookups.iter().map(|l| &l.source.table));
            !written.into_iter().any(|table| *table == key.references)
        }
        Rule::Unique(_) => false,
    };
    let mut culprits = Vec::new();
    for write in set.writes.iter().filter(|write| write.node == node) {
        let rows = Rows { table: &set.tables[node], write };
        let found = match rule {
            Rule::NotNull(column) => Ok(rows.null_in(column)),
            Rule::Check(check) => rows.breaking(connection, check).await,
            Rule::ForeignKey(key) => rows.dangling(connection, key).await,
            Rule::Unique(index) => rows.clashing(connection, index).await,
        };
        match found {
            Ok(found) => culprits.extend(found),
            // The query needs grants that the write does not, and evaluates what the write never reached.
            Err(error) if matches!(Fault::of(&error), Fault::Import(_)) => return Ok(Violations::default()),
            Err(error) => return Err(error),
        }
    }
    culprits.sort_by_key(|culprit| culprit.row);
    Ok(Violations { culprits, certain })
}

/// The rows of one statement.
struct Rows<'a> {
    table: &'a Changes<'a>,
    write: &'a Write,
}

impl Rows<'_> {
    fn input<'p>(&'p self, picks: &'p [usize]) -> Input<'p> {
        Input::new(&self.table.frame, picks)
    }

    fn culprit(&self, pick: usize) -> Culprit {
        Culprit { row: self.table.frame.rows[pick], detail: None }
    }

    /// Whether the frame shows what the write leaves in the column.
    fn has(&self, pick: usize, column: usize) -> bool {
        if self.write.is_update {
            return is_left_by_update(&self.table.frame, pick, column);
        }
        let fill = &self.table.frame.node().fills[column];
        matches!(fill, Fill::Constant(_) | Fill::ImportId)
            || self.table.frame.columns[column].get(pick) != Cell::Absent
    }

    /// Only rows that bring all of a rule's values can be judged without being written.
    fn has_all(&self, pick: usize, columns: &[usize]) -> bool {
        columns.iter().all(|&column| self.has(pick, column))
    }

    fn with_all(&self, columns: &[usize]) -> Vec<usize> {
        self.write.picks.iter().copied().filter(|&pick| self.has_all(pick, columns)).collect()
    }

    fn null_in(&self, column: usize) -> Vec<Culprit> {
        let described = &self.table.frame.node().table.columns[column];
        let is_null = |&pick: &usize| match self.has(pick, column) {
            true => self.table.frame.columns[column].get(pick) == Cell::Null,
            false => !self.write.is_update && described.default.is_none(),
        };
        self.write.picks.iter().copied().filter(is_null).map(|pick| self.culprit(pick)).collect()
    }

    async fn breaking(&self, connection: &mut PgConnection, check: &Check) -> sqlx::Result<Vec<Culprit>> {
        let picks = self.with_all(&check.columns);
        let mut input = self.input(&picks);
        let (node, mut columns) = (input.node, Vec::new());
        for &column in &check.columns {
            let described = &node.table.columns[column];
            columns.push(format!(
                "{}::{} AS {}",
                input.value(column),
                described.value_type.sql,
                quote(&described.name)
            ));
        }
        // Joined to no row of the table itself, each column takes its collation from there.
        let own: Vec<_> = check.columns.iter().map(|&column| stored(node, column)).collect();
        let sql = format!(
            "SELECT array_agg(i.n) FROM {} WHERE (SELECT NOT ({}) FROM (SELECT {} FROM {} t WHERE false UNION ALL SELECT {}) r)",
            input.relation(),
            check.expression,
            own.join(", "),
            table(node),
            columns.join(", "),
        );
        let result = input.statement.fetch(connection, sql).await?;
        Ok(sql::numbers(&result, 0)?.into_iter().map(|n| self.culprit(picks[n])).collect())
    }

    async fn clashing(&self, connection: &mut PgConnection, index: &Index) -> sqlx::Result<Vec<Culprit>> {
        let picks = self.with_all(&index.columns);
        if index.columns.is_empty() || index.predicate.is_some() {
            return Ok(Vec::new());
        }
        let mut input = self.input(&picks);
        let values: Vec<_> = index.columns.iter().map(|&column| input.value(column)).collect();
        let mut held: Vec<_> = index.columns.iter().map(|&column| equals(&mut input, column)).collect();
        if self.write.is_update {
            held.push(format!("NOT ({})", self.table.places.with_key(&mut input)));
        }
        let sql = format!(
            "SELECT array_agg(n) FROM (
                 SELECT i.n, row_number() OVER (PARTITION BY {0} ORDER BY i.n) > 1
                             OR EXISTS (SELECT FROM {1} t WHERE {2} OFFSET 0) AS clashes
                 FROM {3} WHERE ROW({0}) IS NOT NULL
             ) r WHERE clashes",
            values.join(", "),
            table(input.node),
            all_of(held),
            input.relation(),
        );
        let result = input.statement.fetch(connection, sql).await?;
        Ok(sql::numbers(&result, 0)?.into_iter().map(|n| self.culprit(picks[n])).collect())
    }

    /// The rows that refer to nothing stored, nor to any row of the same statement that can itself land.
    async fn dangling(&self, connection: &mut PgConnection, key: &ForeignKey) -> sqlx::Result<Vec<Culprit>> {
        let picks = &self.write.picks;
        let mut input = self.input(picks);
        let own = &input.node.table;
        let values: Vec<_> = key.columns.iter().map(|&column| input.value(column)).collect();
        let same =
            |theirs: &[String]| {
                let pairs = theirs.iter().zip(&values).zip(&key.columns);
                all_of(pairs.map(|((theirs, ours), &column)| {
                    compare(theirs, "=", ours, &own.columns[column].value_type)
                }))
            };
        let referenced: Vec<_> =
            key.referenced_columns.iter().map(|name| format!("t.{}", quote(name))).collect();
        let (mut ids, mut siblings) = (String::new(), Vec::new());
        if key.references == own.name {
            for column in key.referenced_columns.iter().filter_map(|name| own.position(name)) {
                ids += &format!(", {} AS k{column}", input.value(column));
                siblings.push(format!("p.k{column}"));
            }
        }
        let is_parent = if siblings.is_empty() { "false".to_owned() } else { same(&siblings) };
        // PostgreSQL does not check a reference that stays as it is, and one that was never validated may dangle.
        let mut is_kept = "false".to_owned();
        if self.write.is_update {
            let old: Vec<_> = key.columns.iter().map(|&column| stored(input.node, column)).collect();
            let at = self.table.places.with_key(&mut input);
            is_kept = format!(
                "EXISTS (SELECT FROM {} t WHERE {at} AND {} OFFSET 0)",
                table(input.node),
                same(&old)
            );
        }
        // A foreign key sees the rows that a policy would hide from this query.
        let sql = format!(
            "SELECT array_agg(i.n), array_agg(coalesce(p.n, -1)), array_agg(concat_ws(', ', {0}))
             FROM {1} LEFT JOIN (SELECT i.n{ids} FROM {1}) p ON {is_parent}
             WHERE ROW({0}) IS NOT NULL AND NOT row_security_active({2}::text)
               AND NOT EXISTS (SELECT FROM {3} t WHERE {4} OFFSET 0) AND NOT {is_kept}",
            values.join(", "),
            input.relation(),
            input.statement.bind(qualified(&key.references)),
            qualified(&key.references),
            same(&referenced),
        );
        let result = input.statement.fetch(connection, sql).await?;
        let (rows, parents, texts) =
            (sql::numbers(&result, 0)?, sql::cells(&result, 1)?, sql::cells(&result, 2)?);
        let mut children: HashMap<i64, Vec<usize>> = HashMap::new();
        for (at, parent) in parents.iter().filter_map(sql::integer).enumerate() {
            if self.has_all(picks[rows[at]], &key.columns) {
                children.entry(parent).or_default().push(at);
            }
        }
        let (mut doomed, mut culprits) = (children.remove(&-1).unwrap_or_default(), Vec::new());
        let names = own.names_of(&key.columns).join(", ");
        while let Some(at) = doomed.pop() {
            doomed.extend(children.remove(&(rows[at] as i64)).unwrap_or_default());
            let text = String::from_utf8_lossy(texts.get(at).value().unwrap_or_default());
            let detail =
                format!("Key ({names})=({text}) is not present in table \"{}\".", key.references.name);
            culprits.push(Culprit { detail: Some(detail), ..self.culprit(picks[rows[at]]) });
        }
        Ok(culprits)
    }
}
