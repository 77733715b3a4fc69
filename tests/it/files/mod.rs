//! Files as people save them.

mod repair;
mod text;
mod workbooks;
