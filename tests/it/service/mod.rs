//! What other teams build on: requests, tenants, events, history and attachments.

mod attachments;
mod leaks;
mod results;
mod roles;
mod clients;
mod idempotency;
mod open_imports;
mod routes;
mod tokens;
mod commands;
mod history;
mod page_and_curl;
mod streams;
mod asyncapi;
mod request_faults;
pub mod requester;
mod requests;
mod tls;
mod openapi;
