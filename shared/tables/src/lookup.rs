//! From names to ids.

use std::collections::HashMap;

use model::batch::Batch;
use model::cells::{Cell, Cells};
use model::plan::{Constant, Lookup, NameSource, Plan};
use sqlx::PgConnection;

use crate::sql::{self, Statement, Wire, all_of, compare, qualified, quote, typed};

/// A node, and one of its columns.
pub type Site = (usize, usize);

#[derive(Debug, PartialEq)]
pub enum Meaning {
    Unknown,
    Id(Box<[u8]>),
    Ambiguous,
}

/// What the names in one column mean.
pub struct Names {
    site: Site,
    lookup: usize,
    meanings: HashMap<Box<[u8]>, Meaning>,
}

/// What the names in a whole batch meant before it was written.
pub struct Lookups(Vec<Names>);

impl Lookups {
    pub async fn find(connection: &mut PgConnection, plan: &Plan, batch: &Batch) -> sqlx::Result<Self> {
        let mut all = Vec::new();
        for node in 0..plan.nodes.len() {
            for column in plan.nodes[node].columns_where(|fill| fill.lookup().is_some()) {
                let cells = &batch.nodes[node].columns[column];
                let rows: Vec<_> = (0..cells.len()).collect();
                all.push(Names::find(connection, plan, (node, column), cells, &rows).await?);
            }
        }
        Ok(Self(all))
    }

    /// Each column of a node that has a lookup, with its names.
    pub fn of(&self, node: usize) -> impl Iterator<Item = (usize, &Names)> + Send {
        self.0.iter().filter(move |names| names.site.0 == node).map(|names| (names.site.1, names))
    }
}

impl Names {
    pub async fn find(
        connection: &mut PgConnection,
        plan: &Plan,
        site: Site,
        cells: &Cells,
        rows: &[usize],
    ) -> sqlx::Result<Self> {
        let lookup = plan.nodes[site.0].fills[site.1].lookup().unwrap_or_default();
        let mut names = Self { site, lookup, meanings: HashMap::new() };
        let mut distinct = Vec::new();
        for &row in rows {
            if let Some(name) = cells.get(row).value().filter(|name| !names.meanings.contains_key(*name)) {
                names.meanings.insert(name.into(), Meaning::Unknown);
                distinct.push(row);
            }
        }
        if distinct.is_empty() {
            return Ok(names);
        }
        let wire = Wire::of(&plan.nodes[site.0].table.columns[site.1].value_type);
        let mut statement = Statement::default();
        let sql = matches(names.lookup(plan), wire, cells, &distinct, &mut statement);
        let result = statement.fetch(connection, sql).await?;
        for (n, id) in sql::numbers(&result, 0)?.into_iter().zip(sql::cells(&result, 1)?.iter()) {
            let meaning = cells.get(distinct[n]).value().and_then(|name| names.meanings.get_mut(name));
            if let (Some(meaning), Some(id)) = (meaning, id.value()) {
                *meaning =
                    if *meaning == Meaning::Unknown { Meaning::Id(id.into()) } else { Meaning::Ambiguous };
            }
        }
        Ok(names)
    }

    pub fn lookup<'p>(&self, plan: &'p Plan) -> &'p Lookup {
        &plan.lookups[self.lookup]
    }

    pub fn meaning(&self, name: &[u8]) -> &Meaning {
        self.meanings.get(name).unwrap_or(&Meaning::Unknown)
    }

    pub fn id(&self, name: &[u8]) -> Option<&[u8]> {
        if let Meaning::Id(id) = self.meaning(name) { Some(id) } else { None }
    }

    /// The id for each name, or NULL.
    pub fn ids(&self, names: &Cells) -> Cells {
        names
            .iter()
            .map(|cell| cell.value().map_or(cell, |name| self.id(name).map_or(Cell::Null, Cell::Value)))
            .collect()
    }

    /// Bytes that are equal for names that do or will lead to the same id.
    pub fn identity(&self, plan: &Plan, name: &[u8]) -> Vec<u8> {
        match self.id(name) {
            Some(id) => [b"i", id].concat(),
            None if self.lookup(plan).ignore_case => {
                [b"n", String::from_utf8_lossy(name).to_lowercase().as_bytes()].concat()
            }
            None => [b"n", name].concat(),
        }
    }

    pub fn identities(&self, plan: &Plan, names: &Cells) -> Cells {
        let mut identities = Cells::default();
        for cell in names.iter() {
            let identity = cell.value().map(|name| self.identity(plan, name));
            identities.push(identity.as_deref().map_or(cell, Cell::Value));
        }
        identities
    }

    /// Creates a row for each of these names that still has none. Gives what they now mean, and how many are new.
    ///
    /// The lock lasts until the commit, so concurrent chunks create one row between them with no need of a unique
    /// index, and a chunk that rolls back leaves no row behind.
    pub async fn create(
        &self,
        connection: &mut PgConnection,
        plan: &Plan,
        cells: &Cells,
        rows: &[usize],
    ) -> sqlx::Result<(Self, usize)> {
        let lookup = self.lookup(plan);
        let table = qualified(&lookup.source.table);
        sqlx::query("select pg_advisory_xact_lock(hashtextextended('longshore lookup ' || $1, 0))")
            .bind(&table)
            .execute(&mut *connection)
            .await?;
        let known = Self::find(connection, plan, self.site, cells, rows).await?;
        let is_unknown =
            |&row: &usize| cells.get(row).value().is_some_and(|n| *known.meaning(n) == Meaning::Unknown);
        let unknown: Vec<_> = rows.iter().copied().filter(is_unknown).collect();
        if unknown.is_empty() {
            return Ok((known, 0));
        }
        let mut statement = Statement::default();
        let input = input(lookup, cells, &unknown, &mut statement);
        let (mut columns, mut values) =
            (vec![quote(&lookup.source.name_column)], vec![typed("i.name", &lookup.name_type)]);
        for constant in lookup.scope.iter().chain(&lookup.create) {
            columns.push(quote(&constant.column));
            values.push(statement.constant(&constant.text, &constant.value_type));
        }
        let folded = folded(lookup, &values[0]);
        let sql = format!(
            "INSERT INTO {table} ({}) SELECT DISTINCT ON ({folded}) {} FROM {input} ORDER BY {folded}, i.n",
            columns.join(", "),
            values.join(", ")
        );
        let created = statement.execute(connection, sql).await?;
        Ok((Self::find(connection, plan, self.site, cells, rows).await?, created))
    }
}

fn input(lookup: &Lookup, cells: &Cells, rows: &[usize], statement: &mut Statement) -> String {
    let names = statement.array(Wire::of(&lookup.name_type), cells, rows);
    format!("(SELECT generate_series(0, {} - 1) AS n, unnest({names}) AS name) i", rows.len())
}

fn folded(lookup: &Lookup, name: &str) -> String {
    if lookup.ignore_case { format!("lower({name})") } else { name.to_owned() }
}

/// Each distinct pair of a name's place and an id that it leads to, directly or as a synonym.
fn matches(lookup: &Lookup, wire: Wire, cells: &Cells, rows: &[usize], statement: &mut Statement) -> String {
    let input = input(lookup, cells, rows, statement);
    let in_scope = |constant: &Constant| {
        let value = statement.constant(&constant.text, &constant.value_type);
        compare(&format!("t.{}", quote(&constant.column)), "=", &value, &constant.value_type)
    };
    let scope = all_of(lookup.scope.iter().map(in_scope).collect::<Vec<_>>());
    let through = |source: &NameSource, alias: &str, condition: &str| {
        let (theirs, ours) =
            (format!("{alias}.{}", quote(&source.name_column)), typed("i.name", &lookup.name_type));
        let same = match lookup.ignore_case {
            true => format!("{} = {}", folded(lookup, &theirs), folded(lookup, &ours)),
            false => compare(&theirs, "=", &ours, &lookup.name_type),
        };
        let (table, id) = (qualified(&source.table), quote(&source.id_column));
        format!(
            "SELECT DISTINCT i.n, {alias}.{id}::{} AS id FROM {input} JOIN {table} {alias} ON {same} AND {condition}",
            wire.name
        )
    };
    let mut pairs = through(&lookup.source, "t", &scope);
    if let Some(synonyms) = &lookup.synonyms {
        let stands_for = format!(
            "EXISTS (SELECT FROM {} t WHERE t.{} = s.{} AND {scope})",
            qualified(&lookup.source.table),
            quote(&lookup.source.id_column),
            quote(&synonyms.id_column)
        );
        pairs = format!("{pairs} UNION {}", through(synonyms, "s", &stands_for));
    }
    format!("SELECT array_agg(n), array_agg(id) FROM ({pairs}) pairs")
}
