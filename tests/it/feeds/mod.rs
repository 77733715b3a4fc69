//! Files that do not look like their table, into tables that an application also writes.

mod drafts;
mod examples;
mod expression_keys;
mod expressions;
mod lookups;
mod random;
mod reading;
mod repeats;
mod round_trips;
mod soft_delete;
mod writing;
