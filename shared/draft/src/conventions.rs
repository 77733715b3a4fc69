//! The columns that frameworks keep for themselves, known by their names and types.

use model::catalog::{Column, Kind};
use model::names::fold;
use model::target::Now;

const CREATED: [&str; 9] = [
    "createdat",
    "created",
    "createdon",
    "createddate",
    "createtime",
    "creationdate",
    "datecreated",
    "datejoined",
    "insertedat",
];
const UPDATED: [&str; 12] = [
    "updatedat",
    "updated",
    "updatedon",
    "updatetime",
    "dateupdated",
    "lastupdated",
    "modifiedat",
    "modified",
    "modifiedon",
    "datemodified",
    "lastmodified",
    "lastmodifieddate",
];
const DELETED: [&str; 8] = [
    "deletedat",
    "deleted",
    "deletedon",
    "datedeleted",
    "isdeleted",
    "discardedat",
    "removedat",
    "isremoved",
];
const VERSIONS: [&str; 3] = ["version", "revision", "rowversion"];

fn is_among(column: &Column, names: &[&str]) -> bool {
    names.contains(&fold(&column.name).as_str())
}

fn is_timestamp(column: &Column) -> bool {
    matches!(column.value_type.kind, Kind::Timestamp(_) | Kind::TimestampTz(_))
}

pub fn is_import_id(column: &Column) -> bool {
    fold(&column.name) == "importid" && column.value_type.kind == Kind::Uuid
}

/// When a framework would set it to the time.
pub fn stamp(column: &Column) -> Option<Now> {
    let when = [(&CREATED[..], Now::Insert), (&UPDATED[..], Now::Change)];
    when.into_iter().find(|(names, _)| is_timestamp(column) && is_among(column, names)).map(|(_, now)| now)
}

pub fn marks_deletion(column: &Column) -> bool {
    is_among(column, &DELETED)
        && (column.value_type.kind == Kind::Bool || is_timestamp(column) && !column.not_null)
}

/// Whether it would tell which of two versions of a row is the newer.
pub fn is_version(column: &Column) -> bool {
    column.value_type.kind.is_integer() && is_among(column, &VERSIONS) || stamp(column) == Some(Now::Change)
}
