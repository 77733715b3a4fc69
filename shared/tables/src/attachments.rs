//! Whether any row points to an object.

use model::attachments::Holder;

use crate::sql::{all_of, qualified, quote};

/// For the rest of the transaction, a query that a policy would hide rows from fails instead.
pub const SEE_EVERY_ROW: &str = "SET LOCAL row_security = off; SET LOCAL enable_seqscan = on";

/// SQL that is true if none of these columns holds the value of the expression `key`.
pub fn is_unheld(holders: &[Holder], key: &str) -> String {
    all_of(holders.iter().map(|Holder { table, column }| {
        format!("NOT EXISTS (SELECT FROM {} t WHERE t.{} = {key})", qualified(table), quote(column))
    }))
}
