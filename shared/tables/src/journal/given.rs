//! The SQL that leads from rows whose values are known to their stored rows `t`, and reads those.

use model::catalog::{Column, IndexPart, Kind, Table};
use model::cells::Cells;
use model::journal::Shape;
use sqlx::PgConnection;

use crate::catalog::Referrer;
use crate::index_part;
use crate::relation::{Presence, Relation};
use crate::sql::{self, Statement, Wire, all_of, compare, join, qualified, quote, stored, typed};

/// The most bytes of stored values that are read for one statement's part of a page.
pub const ROOM: usize = 32 << 20;

/// A column of the stored row `t`, in the form in which a page holds it.
pub fn journaled(column: &Column) -> String {
    let value = stored(column);
    match column.value_type.kind {
        // A cast drops trailing spaces, and here no length says how many there were.
        Kind::Text { limit: None, padded: true } => {
            format!("CASE WHEN {value} IS NOT NULL THEN concat({value}) END")
        }
        _ => format!("{value}::{}", Wire::of(&column.value_type).name),
    }
}

/// Some rows of a table as the relation `i`. Its names hold a space, so that no predicate's bare name means one.
pub struct Given<'a> {
    pub statement: &'a mut Statement,
    pub relation: Relation<'a>,
    shape: &'a Shape,
    /// By the table's columns. Those of the identity have a value in every row.
    values: Vec<Option<&'a Cells>>,
}

impl<'a> Given<'a> {
    pub fn new(
        statement: &'a mut Statement,
        shape: &'a Shape,
        picks: &'a [usize],
        values: impl IntoIterator<Item = (usize, &'a Cells)>,
    ) -> Self {
        let mut by_column = vec![None; shape.table.columns.len()];
        values.into_iter().for_each(|(column, cells)| by_column[column] = Some(cells));
        Self { statement, relation: Relation::new(picks), shape, values: by_column }
    }

    pub fn value(&mut self, column: usize) -> String {
        let none = Cells::default();
        self.other("value", column, self.values[column].unwrap_or(&none))
    }

    /// Other cells for a column, under this name.
    pub fn other(&mut self, name: &str, column: usize, cells: &Cells) -> String {
        let value_type = &self.shape.table.columns[column].value_type;
        typed(&self.cells(&format!("{name} {column}"), Wire::of(value_type), cells), value_type)
    }

    pub fn cells(&mut self, name: &str, wire: Wire, cells: &Cells) -> String {
        self.relation.cells(self.statement, quote(name), wire, cells)
    }

    /// The rows in which a column's cell passes the test of this name.
    pub fn presence(&mut self, name: &str, column: usize, test: impl Fn(usize) -> bool) -> Presence {
        let alias = quote(&format!("has {name} {column}"));
        self.relation.presence(self.statement, alias, test)
    }

    /// From FROM to LIMIT: the stored row with the identity of `i`.
    pub fn stored_row(&mut self) -> String {
        self.stored_row_by(self.shape.index)
    }

    /// Likewise, by another unique index.
    pub fn stored_row_by(&mut self, index: usize) -> String {
        let (table, mut order) = (&self.shape.table, String::new());
        let index = &table.indexes[index];
        let mut conditions = Vec::from_iter(index.predicate.iter().map(|predicate| format!("({predicate})")));
        for (place, &column) in index.columns.iter().enumerate() {
            let (own, value) = (&table.columns[column], self.value(column));
            let compared = |operator| compare(&stored(own), operator, &value, &own.value_type);
            // Asking for the index's order leaves the planner no other, even if it believes the table empty.
            if place + 1 == index.columns.len()
                && index.sorted
                && !table.partitioned
                && table.indexes.len() > 1
            {
                conditions.extend([">=", "<="].map(compared));
                order = format!("ORDER BY {}", stored(own));
            } else {
                conditions.push(compared("="));
            }
        }
        conditions.extend(index.parts.iter().map(|part| self.has_part(part)));
        format!("FROM {} t WHERE {} {order} LIMIT 1", qualified(&table.name), all_of(conditions))
    }

    fn has_part(&mut self, part: &IndexPart) -> String {
        let value = index_part::over(part, &self.shape.table, |column| self.value(column));
        compare(&index_part::indexed(part), "=", &value, &part.value_type)
    }

    /// That `t` is the very version at this address, which is given as SQL, and has the identity of `i`.
    pub fn is_at(&mut self, [partition, tid, version]: [&str; 3]) -> String {
        let mut conditions =
            vec![format!("t.ctid = {tid} AND t.tableoid = {partition} AND (t.xmin = {version}) IS TRUE")];
        // The version proves the identity. This is so that only one partition is searched.
        let table = &self.shape.table;
        for &column in self.shape.identity_index().columns.iter().filter(|_| table.partitioned) {
            let own = &table.columns[column];
            conditions.push(compare(&stored(own), "=", &self.value(column), &own.value_type));
        }
        all_of(conditions)
    }

    /// That a row `t` of the referrer's table refers to `i`. None if the table lacks a column that it names.
    pub fn is_referred_by(&mut self, referrer: &Referrer) -> Option<String> {
        let table = &self.shape.table;
        let same = |(theirs, ours): (&String, &String)| {
            let column = table.position(ours)?;
            let value_type = &table.columns[column].value_type;
            let collation =
                value_type.loose_collation.iter().map(|collation| format!(" COLLATE {collation}"));
            let value = format!("({}{})", self.value(column), collation.collect::<String>());
            Some(compare(&format!("t.{}", quote(theirs)), "=", &value, value_type))
        };
        referrer.columns.iter().zip(&referrer.referenced).map(same).collect::<Option<Vec<_>>>().map(all_of)
    }
}

/// Stored rows that a query found for the rows of `i`.
#[derive(Default)]
pub struct Found {
    /// For each, a place in the picks.
    pub places: Vec<usize>,
    /// Each one's `tableoid`, `ctid` and `xmin`.
    pub address: [Cells; 3],
    /// What else was selected.
    pub values: Vec<Cells>,
}

impl Found {
    /// A select list over `i` and `t`, with these after the address.
    pub fn selecting(others: impl IntoIterator<Item = String>) -> String {
        let address = ["i.n", "t.tableoid", "t.ctid", "t.xmin"].map(str::to_owned);
        let aliased =
            address.into_iter().chain(others).enumerate().map(|(n, item)| format!("{item} AS s{n}"));
        join(aliased, ", ", "")
    }

    /// Likewise, with all of the table's columns.
    pub fn selecting_all(table: &Table) -> String {
        Self::selecting(table.columns.iter().map(journaled))
    }

    /// None if they take more than `room` bytes.
    pub async fn read(
        connection: &mut PgConnection,
        statement: Statement,
        sql: String,
        room: usize,
    ) -> sqlx::Result<Option<Self>> {
        let Some(columns) = statement.columns(connection, sql, room).await? else { return Ok(None) };
        let mut columns = columns.into_iter();
        let mut next = || columns.next().unwrap_or_default();
        let (places, address) = (sql::places(&next()), [next(), next(), next()]);
        Ok(Some(Self { places, address, values: columns.collect() }))
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Tells the row from all others, for as long as it is not written.
    pub fn slot(&self, row: usize) -> [Option<i64>; 2] {
        [0, 1].map(|part| sql::integer(self.address[part].get(row)))
    }

    pub fn size(&self) -> usize {
        self.values.iter().chain(&self.address).map(|cells| cells.as_bytes().len()).sum()
    }
}
