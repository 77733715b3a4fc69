//! Working out one expression of a key's index for all of a node's rows.

use std::borrow::Cow;
use std::collections::HashMap;

use model::batch::Batch;
use model::catalog::{IndexPart, ValueType};
use model::cells::{Cell, Cells};
use model::plan::{Fill, Node, Plan};
use model::reject::Code;
use sqlx::PgConnection;

use crate::index_part;
use crate::lookup::Names;
use crate::sql::{self, Statement, Wire};
use crate::staging::refuse::sentence;
use crate::staging::values::{Read, read_values};

/// A row that the expression gives no key.
pub struct Unfit {
    pub row: usize,
    /// The first that the expression takes from the record.
    pub column: usize,
    pub code: Code,
    pub message: String,
}

pub struct Operands<'a> {
    pub plan: &'a Plan,
    pub batch: &'a Batch,
    pub node: usize,
    pub part: &'a IndexPart,
    /// For each of the key's columns that has a lookup.
    pub names: &'a HashMap<usize, Names>,
}

impl<'a> Operands<'a> {
    /// For each row, bytes that are equal where the results are, or none where there is no result. `canonical` is
    /// SQL for one spelling of the result `v`. None if the expression takes nothing from a record.
    pub async fn evaluate(
        &self,
        connection: &mut PgConnection,
        canonical: Option<String>,
        unfit: &mut Vec<Unfit>,
    ) -> sqlx::Result<Option<Cells>> {
        let Some(column) = self.staged().next() else { return Ok(None) };
        let readable = (0..self.batch.row_count(self.node)).filter(|&row| self.is_readable(row, unfit));
        let (known, pending): (Vec<_>, Vec<_>) = readable.partition(|&row| self.is_known(row));
        let mut results = vec![None; self.batch.row_count(self.node)];
        for row in pending {
            results[row] = Some(Cow::Owned(self.identity(row)));
        }
        let (read, sql) = (self.read(connection, &known, canonical).await?, &self.part.sql);
        for (n, row) in known.into_iter().enumerate() {
            results[row] = read.texts.get(n).value().map(Cow::Borrowed);
            if let Some(error) = read.errors.get(n).value() {
                let error = String::from_utf8_lossy(error);
                let message = format!("the key's {sql} cannot be worked out: {}", sentence(&error));
                unfit.push(Unfit { row, column, code: Code::InvalidValue, message });
            } else if results[row].is_none() {
                let message = format!("the key's {sql} is NULL, which matches no row. Give it a value");
                unfit.push(Unfit { row, column, code: Code::NullKey, message });
            }
        }
        Ok(Some(results.iter().map(|result| result.as_deref().map_or(Cell::Null, Cell::Value)).collect()))
    }

    fn own(&self) -> &'a Node {
        &self.plan.nodes[self.node]
    }

    fn staged(&self) -> impl Iterator<Item = usize> {
        self.part.columns.iter().copied().filter(|&column| self.own().fills[column].is_staged())
    }

    fn cells(&self, column: usize) -> &'a Cells {
        &self.batch.nodes[self.node].columns[column]
    }

    /// An absent value is not NULL if a new row would take a default.
    fn is_readable(&self, row: usize, unfit: &mut Vec<Unfit>) -> bool {
        self.staged().all(|column| match self.cells(column).get(row) {
            Cell::Value(_) => true,
            Cell::Absent if self.own().table.columns[column].default.is_some() => {
                let message = "this key column has no value. Give it one".to_owned();
                unfit.push(Unfit { row, column, code: Code::NullKey, message });
                false
            }
            Cell::Absent | Cell::Null => self.batch.has_true_nulls(self.plan, self.node, row),
        })
    }

    /// Whether all its values are known before the commit, as a parent's and a new lookup row's ids are not.
    fn is_known(&self, row: usize) -> bool {
        self.part.columns.iter().all(|column| match self.names.get(column) {
            Some(names) => self.cells(*column).get(row).value().is_none_or(|name| names.id(name).is_some()),
            None => !matches!(self.own().fills[*column], Fill::Parent(_)),
        })
    }

    /// Stands in for a result that is not known. It starts with a NUL, which no text has.
    fn identity(&self, row: usize) -> Vec<u8> {
        let mut bytes = vec![0];
        for column in self.staged() {
            let value = self.cells(column).get(row).value().map(|value| match self.names.get(&column) {
                Some(names) => names.identity(self.plan, value),
                None => value.to_vec(),
            });
            bytes.extend(value.as_ref().map_or(usize::MAX, Vec::len).to_le_bytes());
            bytes.extend(value.unwrap_or_default());
        }
        bytes
    }

    /// A column's final values.
    fn values(&self, column: usize) -> Cow<'a, Cells> {
        let cells = self.cells(column);
        self.names.get(&column).map_or(Cow::Borrowed(cells), |names| Cow::Owned(names.ids(cells)))
    }

    async fn read(
        &self,
        connection: &mut PgConnection,
        rows: &[usize],
        canonical: Option<String>,
    ) -> sqlx::Result<Read> {
        let (plan, table) = (self.plan, &self.own().table);
        let spelt = |result: String| match &canonical {
            Some(canonical) => format!("(SELECT {canonical} FROM (SELECT {result}::text AS v) spelt)"),
            None => result,
        };
        if let [only] = self.part.columns[..] {
            let result = spelt(index_part::over(self.part, table, |_| "v".to_owned()));
            let value_type = &table.columns[only].value_type;
            return read_values(connection, plan, value_type, &self.values(only), rows, &result, true).await;
        }
        // The function that finds the failures takes one value for each row, so several travel as an array's text.
        let mut statement = Statement::default();
        let text = |&column: &usize| match &self.own().fills[column] {
            Fill::Constant(text) => statement.bind(text),
            _ => {
                let wire = Wire::of(&table.columns[column].value_type);
                format!("unnest({})::text", statement.array(wire, &self.values(column), rows))
            }
        };
        let texts: Vec<_> = self.part.columns.iter().map(text).collect();
        let sql = format!("SELECT ARRAY(SELECT ARRAY[{}]::text)", texts.join(", "));
        let packed = sql::cells(&statement.fetch(connection, sql).await?, 0)?;
        let place = |column| self.part.columns.iter().take_while(|&&other| other != column).count() + 1;
        let result =
            spelt(index_part::over(self.part, table, |column| format!("(v::text[])[{}]", place(column))));
        let all = Vec::from_iter(0..rows.len());
        read_values(connection, plan, &ValueType::default(), &packed, &all, &result, true).await
    }
}
