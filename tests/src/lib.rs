//! Runs the `longshore` binary against real servers, as its users do.
//!
//! Every call blocks, and panics when it fails: start with [`Stack`].

mod amqp;
mod api;
mod archive;
mod breakable;
mod cli;
mod database;
mod process;
mod proxy;
mod repository;
mod servers;
mod stack;
mod waiting;

pub use amqp::{Amqp, Message};
pub use api::{Import, Response, assert_counts, assert_failed};
pub use archive::{unzip, workbook, zip};
pub use breakable::{BreakableServers, Order};
pub use cli::Outcome;
pub use database::{Gate, Row, Session};
pub use process::Process;
pub use proxy::Proxy;
pub use repository::{in_repository, repository_file};
pub use servers::Servers;
pub use stack::{ADMIN_TOKEN, Stack};
pub use waiting::{PATIENCE, block_on, until, until_some};
