//! The SQL for Longshore's own tables.
