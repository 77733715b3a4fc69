//! A file that repeats a key: `newer` chooses among the records, and `occurrence` keeps them all.

mod newer;
mod occurrence;
mod repairs;
