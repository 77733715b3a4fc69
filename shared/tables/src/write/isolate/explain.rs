//! From the database's refusal to a reject that a person can act on.

use model::catalog::{Check, ForeignKey, Index, Table};
use model::cells::Cell;
use model::plan::{Fill, Node};
use model::reject::Reject;
use postgres::fault::{FOREIGN_KEY_VIOLATION, UNIQUE_VIOLATION};

use crate::refusal::Refusal;
use crate::write::changes::ChangeSet;

/// The rule of one of the plan's own tables that a refusal names.
#[derive(Clone, Copy)]
pub enum Rule<'a> {
    NotNull(usize),
    Check(&'a Check),
    ForeignKey(&'a ForeignKey),
    Unique(&'a Index),
}

pub struct Breach<'a> {
    set: &'a ChangeSet<'a>,
    refusal: &'a Refusal,
    /// The node that was being written, if any was.
    pub node: Option<usize>,
    pub rule: Option<Rule<'a>>,
}

impl<'a> Breach<'a> {
    pub fn new(set: &'a ChangeSet<'a>, refusal: &'a Refusal) -> Self {
        let nodes = &set.writer.plan.nodes;
        let mut written = set.writes.iter().rev().map(|write| write.node);
        let last = written.clone().next();
        // A deferred constraint fails after later tables have been written.
        match written.find_map(|node| Some((node, rule(&nodes[node].table, refusal)?))) {
            Some((node, rule)) => Self { set, refusal, node: Some(node), rule: Some(rule) },
            None => Self { set, refusal, node: last, rule: None },
        }
    }

    /// Whether the row that is missing may yet come from the same file.
    pub fn makes_orphans(&self) -> bool {
        let root = &self.set.writer.plan.root().table;
        self.node == Some(0)
            && matches!(self.rule, Some(Rule::ForeignKey(key)) if key.references == root.name)
    }

    /// The server's detail, where it quotes only the record's own values. Elsewhere it can quote stored ones.
    pub fn detail(&self) -> Option<&str> {
        let columns = match self.rule? {
            Rule::ForeignKey(key) if !self.refusal.is_about_referrers() => &key.columns,
            Rule::Unique(index) => &index.columns,
            _ => return None,
        };
        let fills = &self.set.writer.plan.nodes[self.node?].fills;
        let is_hidden = |fill: &Fill| matches!(fill, Fill::Closed | Fill::Generated);
        // An index on an expression lists no columns, and may draw on any.
        let hides = match columns.is_empty() {
            true => fills.iter().any(is_hidden),
            false => columns.iter().any(|&column| is_hidden(&fills[column])),
        };
        self.refusal.detail.as_deref().filter(|_| !hides)
    }

    /// `row` is the row to blame, in this breach's node, where it is known.
    pub fn reject(&self, record: usize, row: Option<usize>, detail: Option<&str>) -> Reject {
        let (plan, batch, node) = (self.set.writer.plan, self.set.batch, self.node.unwrap_or(0));
        let column = match self.rule {
            Some(Rule::NotNull(column)) => Some(column),
            Some(Rule::Check(check)) => only(&check.columns),
            Some(Rule::ForeignKey(key)) => only(&key.columns),
            Some(Rule::Unique(index)) => only(&index.columns),
            None => None,
        };
        let row = if node == 0 { Some(record) } else { row.or(self.only_row()) };
        let place = match (row, column) {
            (Some(row), Some(column)) => batch.place(plan, node, row, column),
            (Some(row), None) => batch.path(plan, node, row),
            (None, _) => plan.nodes[node].field.clone(),
        };
        let table = &plan.nodes[node].table.name;
        let mut message = match self.rule {
            Some(Rule::NotNull(_)) => format!("it needs a value, as the column is NOT NULL in {table}"),
            Some(Rule::Check(check)) => {
                format!("the row breaks check \"{}\" of {table}: {}", check.name, check.expression)
            }
            Some(Rule::ForeignKey(key)) if key.references == *table || !self.refusal.is_about_referrers() => {
                format!("foreign key \"{}\" finds no such row in {}", key.name, key.references)
            }
            Some(Rule::Unique(index)) => {
                self.out_of_scope(node, index).unwrap_or_else(|| self.refusal.said())
            }
            _ => self.refusal.said(),
        };
        message = if place.is_empty() { format!("{message}.") } else { format!("{place}: {message}.") };
        if let Some(detail) = detail {
            message = format!("{message} {}", detail.chars().take(300).collect::<String>());
        }
        let cell = |column: usize| row.map(|row| batch.nodes[node].columns[column].get(row));
        if let Some(cure) = self.rule.and_then(|rule| cure(&plan.nodes[node], rule, column.and_then(cell))) {
            message = format!("{message} {cure}");
        }
        let place = Some(place).filter(|place| !place.is_empty());
        let constraint = self.refusal.constraint.clone();
        Reject { constraint, ..Reject::new(&batch.records[record], self.refusal.code(), place, message) }
    }

    /// A new row whose key is taken, although no row was found for it.
    fn out_of_scope(&self, node: usize, index: &Index) -> Option<String> {
        let own = &self.set.writer.plan.nodes[node];
        let mut beyond = own.columns_where(Fill::is_scope);
        beyond.retain(|column| !index.used_columns().contains(column));
        (!beyond.is_empty() && own.key_index()?.name == index.name).then(|| {
            format!(
                "its key belongs to a row of {} outside the import's scope, with another {}. \
                 Give the record another key, or add that to unique index \"{}\"",
                own.table.name,
                own.table.names_of(&beyond).join(" or "),
                index.name
            )
        })
    }

    fn only_row(&self) -> Option<usize> {
        let write = self.set.writes.last().filter(|write| Some(write.node) == self.node)?;
        only(&write.picks).map(|pick| self.set.tables[write.node].frame.rows[pick])
    }
}

/// The key of a target that would let such a record land. `cell` is the record's own, for a rule on one column.
fn cure(node: &Node, rule: Rule<'_>, cell: Option<Cell<'_>>) -> Option<&'static str> {
    match rule {
        Rule::NotNull(column) => {
            let lacks_time =
                node.table.columns[column].value_type.kind.is_moment() && cell == Some(Cell::Absent);
            match &node.fills[column] {
                Fill::Field(_) | Fill::Closed if lacks_time => {
                    Some("For the time of the write, give the column now = \"insert\" in a target.")
                }
                Fill::Field(field) if field.default.is_none() => Some(
                    "For a value in place of a blank or absent field, give the column a default in a target.",
                ),
                _ => None,
            }
        }
        Rule::Unique(index)
            if !index.parts.is_empty() && node.key_index().is_none_or(|own| own.name != index.name) =>
        {
            Some(
                "To match records with rows as that index does, name its expressions in key, as in key=lower(email).",
            )
        }
        _ => None,
    }
}

fn only(items: &[usize]) -> Option<usize> {
    if let [only] = items { Some(*only) } else { None }
}

fn rule<'a>(table: &'a Table, refusal: &Refusal) -> Option<Rule<'a>> {
    let is_ours =
        refusal.origin.is_none() && (table.partitioned || refusal.table.as_ref() == Some(&table.name.name));
    let named = |name: &String| refusal.constraint.as_ref() == Some(name);
    match refusal.sqlstate.as_str() {
        _ if !is_ours => None,
        "23502" => {
            table.position(refusal.column.as_ref()?).filter(|&c| table.columns[c].not_null).map(Rule::NotNull)
        }
        FOREIGN_KEY_VIOLATION => table.foreign_keys.iter().find(|key| named(&key.name)).map(Rule::ForeignKey),
        UNIQUE_VIOLATION => {
            // A partition's index has a name of its own.
            let unique: Vec<_> = table.indexes.iter().filter(|index| index.unique).collect();
            let is_only = table.partitioned && unique.len() == 1;
            unique.into_iter().find(|index| is_only || named(&index.name)).map(Rule::Unique)
        }
        "23514" => table.checks.iter().find(|check| named(&check.name)).map(Rule::Check),
        _ => None,
    }
}
