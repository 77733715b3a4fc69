//! Wiring the services to their settings: in `serve`, or inside a client command.

mod database;
pub mod database_url;
mod in_process;
mod observed;
mod originals;
mod roles;
mod serve;
mod settings;

pub use database::{migrate, open_ledger};
pub use in_process::InProcess;
pub use serve::serve;
pub use settings::{EVERY_ROLE, MigrateArgs, Role, ServeArgs, Tuning, time};
