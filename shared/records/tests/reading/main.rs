//! Reads files through the crate's public functions.
#![cfg(test)]

mod cutting;
mod flat;
mod nested;
mod support;
mod values;
