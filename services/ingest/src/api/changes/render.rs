//! Turning a slice of a page's rows into JSON values, with one question to the server for each column at most.

use std::collections::BTreeMap;

use model::catalog::{Column, Name};
use model::cells::{Cell, Cells};
use model::changes::ChangeAction;
use model::journal::{Action, Page};
use sqlx::PgConnection;
use tables::journal::show;

use super::rows::{Row, shown};

const SLICE_ROWS: usize = 2000;
const SLICE_BYTES: usize = 256 << 10;

/// A row as it is shown. An insert has no `old`, and a delete no `new` unless it only marks the row.
pub struct Change<'a> {
    pub table: &'a Name,
    pub action: ChangeAction,
    pub line: Option<u64>,
    /// Among a set's.
    pub file: Option<u32>,
    pub key: Vec<Field<'a>>,
    pub old: Option<Vec<Field<'a>>>,
    pub new: Option<Vec<Field<'a>>>,
}

pub struct Field<'a> {
    pub column: &'a Column,
    /// None for NULL, which JSON cannot tell from a json column's own `null`.
    pub json: Option<&'a str>,
}

/// A column, as a place in its table, and a place among the slice's cells of that column.
type Place = (usize, usize);

pub struct Slice<'a> {
    page: &'a Page,
    /// Each with the places of its key, its old cells and its new ones.
    rows: Vec<(&'a Row, [Vec<Place>; 3])>,
    /// By shape and column. The texts are empty until it is rendered.
    columns: BTreeMap<(usize, usize), (Cells, Vec<String>)>,
    bytes: usize,
}

impl<'a> Slice<'a> {
    /// Of as many of the first rows as fit, and at least one.
    pub fn new(page: &'a Page, rows: &'a [Row]) -> Self {
        let mut slice = Self { page, rows: Vec::new(), columns: BTreeMap::new(), bytes: 0 };
        for row in rows.iter().take(SLICE_ROWS) {
            slice.push(row);
            if slice.bytes >= SLICE_BYTES {
                break;
            }
        }
        slice
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    fn push(&mut self, row: &'a Row) {
        let (page, part) = (self.page, row.part(self.page));
        let mut place = |column: usize, cell: Cell<'_>| {
            let (cells, _) = self.columns.entry((part.shape, column)).or_default();
            cells.push(cell);
            self.bytes += 4 + cell.value().map_or(0, <[u8]>::len);
            (column, cells.len() - 1)
        };
        let last = |column| part.values(column).map_or(Cell::Null, |values| values.last(row.at));
        let key = page.shapes[part.shape].key.iter().map(|&column| place(column, last(column))).collect();
        let mut sides = [Vec::new(), Vec::new()];
        for values in &part.columns {
            for (side, cell) in sides.iter_mut().zip(shown(part.action, values, row.at)) {
                side.extend((cell != Cell::Absent).then(|| place(values.column, cell)));
            }
        }
        sides.iter_mut().for_each(|side| side.sort_unstable());
        let [old, new] = sides;
        self.rows.push((row, [key, old, new]));
    }

    pub async fn render(&mut self, connection: &mut PgConnection) -> sqlx::Result<()> {
        for (&(shape, column), (cells, texts)) in &mut self.columns {
            let (column, all) =
                (&self.page.shapes[shape].table.columns[column], Vec::from_iter(0..cells.len()));
            *texts = show::as_json(connection, column, cells, &all).await?;
        }
        Ok(())
    }

    /// Once it is rendered.
    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        self.rows.iter().map(|(row, places)| {
            let part = row.part(self.page);
            let table = &self.page.shapes[part.shape].table;
            let field = |&(column, at): &Place| {
                let (cells, texts) = &self.columns[&(part.shape, column)];
                Field { column: &table.columns[column], json: cells.get(at).value().map(|_| &*texts[at]) }
            };
            let [key, old, new] = places.each_ref().map(|places| places.iter().map(field).collect());
            let (old, new) = (
                (part.action != Action::Insert).then_some(old),
                (part.action != Action::Delete).then_some(new),
            );
            Change { table: &table.name, action: row.action, line: row.line, file: row.file, key, old, new }
        })
    }
}
