//! Reads files: finds their layout, cuts chunks and parses values.
