//! Where a name is used, and the reject if it leads to no one row.

use model::batch::Batch;
use model::plan::{Lookup, Plan};
use model::reject::{Code, Reject};
use model::target::Missing;

use super::parts::describe;

/// A node, and one of its columns.
pub type Site = (usize, usize);

pub fn lookup_at(plan: &Plan, (node, column): Site) -> &Lookup {
    &plan.lookups[plan.nodes[node].fills[column].lookup().unwrap_or_default()]
}

pub fn is_in_key(plan: &Plan, (node, column): Site) -> bool {
    plan.nodes[node].is_in_key(column)
}

/// One cell of a batch that holds a name.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub site: Site,
    pub row: usize,
    pub record: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    Unknown,
    /// No row has it, and none should be created for it.
    Blank,
    Ambiguous,
}

impl Use {
    /// Those in these rows, each with its name.
    pub fn all<'b>(plan: &Plan, batch: &'b Batch, site: Site, rows: &[usize]) -> Vec<(Self, &'b [u8])> {
        let cells = &batch.nodes[site.0].columns[site.1];
        let at = |row| Self { site, row, record: batch.record_of(plan, site.0, row) };
        rows.iter().filter_map(|&row| Some((at(row), cells.get(row).value()?))).collect()
    }

    pub fn name(self, batch: &Batch) -> &[u8] {
        batch.nodes[self.site.0].columns[self.site.1].get(self.row).value().unwrap_or_default()
    }

    /// Whether its record is rejected if no row has the name.
    pub fn needs_a_row(self, plan: &Plan) -> bool {
        match lookup_at(plan, self.site).missing {
            Missing::Reject => true,
            Missing::Null => is_in_key(plan, self.site),
            Missing::Create => false,
        }
    }

    pub fn reject(self, plan: &Plan, batch: &Batch, trouble: Trouble) -> Reject {
        let lookup = lookup_at(plan, self.site);
        let (code, verdict) = match trouble {
            Trouble::Blank => (Code::UnknownName, "is blank, so no row is created for it. Give a name"),
            Trouble::Unknown if plan.is_inward(lookup) => (
                Code::UnknownName,
                "matches no row, and no record of the file that could be written. Correct it, or add or mend that record",
            ),
            Trouble::Unknown => (Code::UnknownName, "matches no row. Correct it, or add it there"),
            Trouble::Ambiguous => (
                Code::AmbiguousName,
                "leads to more than one row. Tell those rows apart, or narrow the lookup with where or more columns in match",
            ),
        };
        let place = batch.place(plan, self.site.0, self.row, self.site.1);
        let message =
            format!("{place}: in {}, {} {verdict}.", lookup.source.table, describe(lookup, self.name(batch)));
        Reject::new(&batch.records[self.record], code, Some(place), message)
    }
}
