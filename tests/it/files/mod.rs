//! Files as people save them.

mod parquet;
mod repair;
mod shapes;
mod text;
mod workbooks;
