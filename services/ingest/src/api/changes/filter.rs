//! Which of an import's changes a request asks for.

use std::collections::BTreeSet;

use model::Code;
use model::catalog::{Name, Table};
use model::changes::ChangeAction;
use model::journal::Summary;
use model::names::{shown, suggestion};
use model::plan::Plan;
use sqlx::PgConnection;
use tables::catalog::within_reach;

use crate::api::extract::{Query, file_number};
use crate::refusal::{Answer, Refusal};

/// As the request spells it.
pub struct Wanted {
    table: Option<String>,
    action: Option<ChangeAction>,
    column: Option<String>,
    file: Option<String>,
}

/// As the journal spells it. What is none lets all through.
#[derive(Clone)]
pub struct Filter {
    /// A name with no schema can be that of several.
    pub tables: Option<Vec<Name>>,
    pub action: Option<ChangeAction>,
    pub column: Option<String>,
    pub file: Option<u32>,
}

/// A table, and the names of its columns.
type Known = (Name, Vec<String>);

impl Wanted {
    pub fn take(query: &mut Query) -> Answer<Self> {
        let action = query.parse("action", "insert, update or delete")?;
        Ok(Self {
            table: query.take("table"),
            action,
            column: query.take("column"),
            file: query.take("file"),
        })
    }

    /// Refuses a name that the import could not have changed, since no changes would read as good news.
    pub async fn resolve(
        self,
        connection: &mut PgConnection,
        plan: &Plan,
        summary: &Summary,
        files: &[String],
    ) -> Answer<Filter> {
        let file = self.file.map(|name| file_number(files.iter().map(String::as_str), &name)).transpose()?;
        let mut filter = Filter { tables: None, action: self.action, column: None, file };
        if self.table.is_none() && self.column.is_none() {
            return Ok(filter);
        }
        let mut known = known_tables(connection, plan, summary).await?;
        if let Some(given) = &self.table {
            known = tables_named(given, known)?;
            filter.tables = Some(known.iter().map(|(name, _)| name.clone()).collect());
        }
        filter.column = self.column.map(|given| column_named(&given, &known)).transpose()?;
        Ok(filter)
    }
}

/// As they were and as they are, so a table may come more than once.
async fn known_tables(
    connection: &mut PgConnection,
    plan: &Plan,
    summary: &Summary,
) -> sqlx::Result<Vec<Known>> {
    let created = plan.journal.iter().flat_map(|journaling| &journaling.created).map(|(_, table)| table);
    let planned = plan.nodes.iter().map(|node| &node.table).chain(created);
    let planned =
        planned.map(|table: &Table| (table.name.clone(), table.column_names().map(String::from).collect()));
    let written =
        summary.tables.values().map(|table| (table.name.clone(), table.columns.keys().cloned().collect()));
    let mut known: Vec<Known> = planned.chain(written).collect();
    let names: Vec<_> = known.iter().map(|(name, _)| name.clone()).collect();
    known.extend(within_reach(connection, &names).await?);
    Ok(known)
}

/// Letter for letter, and then as SQL would fold it.
fn spellings(given: &str) -> [String; 2] {
    [given.to_owned(), given.to_ascii_lowercase()]
}

fn tables_named(given: &str, mut known: Vec<Known>) -> Answer<Vec<Known>> {
    for spelling in spellings(given) {
        let is_meant = |(name, _): &Known| name.name == spelling || name.to_string() == spelling;
        if known.iter().any(is_meant) {
            known.retain(is_meant);
            return Ok(known);
        }
    }
    let spelt = |name: &Name| if given.contains('.') { name.to_string() } else { name.name.clone() };
    let names: BTreeSet<_> = known.iter().map(|(name, _)| spelt(name)).collect();
    let near = suggestion(given, names.iter().map(String::as_str));
    let message = format!(
        "table cannot be {}: give one that the import writes, as its summary lists them.{near}",
        shown(given)
    );
    Err(Refusal::new(Code::InvalidOption, message))
}

fn column_named(given: &str, known: &[Known]) -> Answer<String> {
    let columns = || known.iter().flat_map(|(_, columns)| columns).map(String::as_str);
    spellings(given).into_iter().find(|spelling| columns().any(|column| column == spelling)).ok_or_else(
        || {
            let near = suggestion(given, columns());
            let message =
                format!("column cannot be {}: give a column of the tables asked for.{near}", shown(given));
            Refusal::new(Code::InvalidOption, message)
        },
    )
}
