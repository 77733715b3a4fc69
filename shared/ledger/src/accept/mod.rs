//! Before an import exists: who may ask for what, and requests on their way in.

pub mod admission;
pub mod claims;
pub mod parked;
pub mod parts;
pub mod targets;
pub mod tickets;
pub mod tokens;
pub mod uploads;
