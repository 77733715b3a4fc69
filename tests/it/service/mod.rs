//! What other teams build on: requests, tenants, events, history and attachments.

mod asyncapi;
mod attachments;
mod buckets;
mod clients;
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
mod roles;
mod routes;
mod streams;
mod tls;
mod tokens;
