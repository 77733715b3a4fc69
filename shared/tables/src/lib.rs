//! Reads the catalog and writes the user's tables.
