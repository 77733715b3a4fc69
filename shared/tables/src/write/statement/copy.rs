//! The quick way to insert: a binary COPY, which the server writes a page at a time.

use model::cells::{Cell, Cells};
use model::plan::Fill;
use sqlx::PgConnection;

use super::binary::Binary;
use super::matching::table;
use crate::sql::quote;
use crate::write::frame::Frame;

pub const SIGNATURE: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

/// An insert that COPY would carry out just as INSERT does.
pub struct Copy<'a> {
    sql: String,
    columns: Vec<Values<'a>>,
    picks: &'a [usize],
}

enum Values<'a> {
    Cells(Binary<'a>),
    Constant(Vec<u8>),
    /// A place among the columns that `run` is given.
    Drawn(usize),
}

impl<'a> Copy<'a> {
    /// `drawn` are the columns whose values [`Self::run`] will be given.
    pub fn of(frame: &'a Frame<'_>, picks: &'a [usize], drawn: &[usize]) -> Option<Self> {
        let node = frame.node();
        // A trigger's notices could fill the socket while rows are still being sent.
        if node.table.has_rules_or_policies || node.table.has_before_trigger {
            return None;
        }
        // COPY checks many rows before it stores any, so a check that reads the table would miss them.
        if node.table.has_volatile_check {
            return None;
        }
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for (place, (column, cells)) in node.table.columns.iter().zip(&frame.columns).enumerate() {
            // COPY fills a column that has no default with NULL, and does not ask its domain.
            let can_be_left_out = !column.value_type.is_domain || column.default.is_some();
            columns.push(match node.fills[place] {
                Fill::Generated => continue,
                Fill::Constant(_) | Fill::ImportId => Values::Constant(frame.constant(place)?),
                _ if drawn.contains(&place) => Values::Drawn(drawn.iter().position(|&own| own == place)?),
                _ => match picks.iter().filter(|&&row| cells.get(row) == Cell::Absent).count() {
                    0 => Values::Cells(Binary::of(&column.value_type, cells, picks)?),
                    absent if absent == picks.len() && can_be_left_out => continue,
                    // With no default, an absent value is NULL.
                    _ if column.default.is_none() => {
                        Values::Cells(Binary::of(&column.value_type, cells, picks)?)
                    }
                    _ => return None,
                },
            });
            names.push(quote(&column.name));
        }
        let sql = format!("COPY {} ({}) FROM STDIN (FORMAT binary)", table(node), names.join(", "));
        (!names.is_empty()).then_some(Self { sql, columns, picks })
    }

    /// Gives the number of rows inserted.
    pub async fn run(self, connection: &mut PgConnection, drawn: &[(usize, Cells)]) -> sqlx::Result<usize> {
        let rows = self.rows(drawn);
        let mut copy = connection.copy_in_raw(&self.sql).await?;
        copy.send(rows).await?;
        Ok(copy.finish().await? as usize)
    }

    fn rows(&self, drawn: &[(usize, Cells)]) -> Vec<u8> {
        let size = |values: &Values<'_>| match values {
            Values::Cells(Binary { cells, .. }) => cells.as_bytes().len() / cells.len().max(1) + 2,
            Values::Constant(value) => value.len() + 4,
            Values::Drawn(_) => 20,
        };
        let mut bytes = Vec::with_capacity(self.picks.len() * self.columns.iter().map(size).sum::<usize>());
        bytes.extend_from_slice(SIGNATURE);
        for (at, &row) in self.picks.iter().enumerate() {
            bytes.extend_from_slice(&(self.columns.len() as u16).to_be_bytes());
            for values in &self.columns {
                let (prefix, value) = match values {
                    Values::Cells(Binary { prefix, cells }) => (*prefix, cells.get(row).value()),
                    Values::Constant(value) => (&[][..], Some(&value[..])),
                    Values::Drawn(place) => (&[][..], drawn[*place].1.get(at).value()),
                };
                let length = value.map_or(-1, |value| (prefix.len() + value.len()) as i32);
                bytes.extend_from_slice(&length.to_be_bytes());
                if let Some(value) = value {
                    bytes.extend(prefix);
                    bytes.extend_from_slice(value);
                }
            }
        }
        bytes.extend_from_slice(&(-1i16).to_be_bytes());
        bytes
    }
}
