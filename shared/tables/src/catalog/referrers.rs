//! The foreign keys that refer to a table.

use model::catalog::{Column, Name};
use model::plan::{Fill, Node};
use serde::Deserialize;
use sqlx::PgConnection;
use sqlx::types::Json;

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Referrer {
    pub table: Name,
    pub columns: Vec<String>,
    /// Those of the table that is referred to, in the same order.
    pub referenced: Vec<String>,
    pub on_delete: OnDelete,
    pub acts_on_update: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnDelete {
    Refuse,
    Delete,
    /// To NULL, or to the default.
    Update,
}

/// Those that refer to a partition of it, or to a table that it is a partition of, are among them.
pub async fn referrers(connection: &mut PgConnection, table: &Name) -> sqlx::Result<Vec<Referrer>> {
    let query = sqlx::query_scalar(include_str!("referrers.sql")).bind(&table.schema).bind(&table.name);
    let rows: Vec<Json<Referrer>> = query.fetch_all(connection).await?;
    Ok(rows.into_iter().map(|Json(referrer)| referrer).collect())
}

impl Referrer {
    /// The link of a child to its parent, which need have no foreign key.
    pub fn of_link(nodes: &[Node], child: &Node) -> Option<Self> {
        let parent = &nodes[child.parent?].table;
        let link = |(column, fill): (&Column, &Fill)| match *fill {
            Fill::Parent(theirs) => Some((column.name.clone(), parent.columns[theirs].name.clone())),
            _ => None,
        };
        let (columns, referenced) = child.table.columns.iter().zip(&child.fills).filter_map(link).unzip();
        Some(Self {
            table: child.table.name.clone(),
            columns,
            referenced,
            on_delete: OnDelete::Refuse,
            acts_on_update: false,
        })
    }
}
