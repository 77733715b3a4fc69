//! Faults that must not hold up an import for ever, nor the work behind it.

mod connections;
mod damage;
mod encodings;
mod functions;
