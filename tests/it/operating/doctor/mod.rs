//! `doctor`: each test breaks something, runs the fix that is printed, and sees the finding go.

mod broker;
mod database;
mod fleet;
mod least_grants;
mod places;
mod site;
mod targets;
