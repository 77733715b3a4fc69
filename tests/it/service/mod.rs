//! What other teams build on: requests, tenants, events, history and attachments.

mod asyncapi;
pub mod attachments;
mod buckets;
pub mod clients;
mod cluster;
mod commands;
mod curl;
mod denials;
mod direct_replies;
mod full_queues;
mod history;
mod idempotency;
mod leaks;
mod mock_bucket;
mod odd_messages;
mod open_imports;
mod openapi;
mod request_faults;
mod request_limits;
pub mod requester;
mod requests;
mod results;
pub mod roles;
mod routes;
mod streams;
mod tls;
mod tokens;
