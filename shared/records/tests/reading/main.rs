//! Reads files through the crate's public functions.
#![cfg(test)]

mod conventions;
mod currency;
mod cutting;
mod dialects;
mod flat;
mod headers;
mod inputs;
mod nested;
mod packing;
mod repair;
mod rules;
mod strangers;
mod support;
mod values;
mod workbooks;
