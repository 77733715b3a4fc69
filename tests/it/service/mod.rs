//! What other teams build on: requests, tenants, events, history and attachments.

mod asyncapi;
mod attachments;
mod clients;
mod commands;
mod history;
mod idempotency;
mod leaks;
mod open_imports;
mod openapi;
mod page_and_curl;
mod request_faults;
pub mod requester;
mod requests;
mod results;
mod roles;
mod routes;
mod streams;
mod tls;
mod tokens;
