//! Reads files through the crate's public functions.
#![cfg(test)]

mod conventions;
mod cutting;
mod dialects;
mod flat;
mod headers;
mod nested;
mod packing;
mod repair;
mod strangers;
mod support;
mod values;
mod workbooks;
