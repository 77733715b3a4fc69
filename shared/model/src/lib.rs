//! The words that the services share, with no I/O.

mod any_code;
pub mod attachments;
pub mod batch;
pub mod catalog;
pub mod cells;
pub mod changes;
pub mod chunk;
mod code;
mod deletion;
pub mod event;
pub mod import;
pub mod journal;
pub mod key;
pub mod kind;
pub mod layout;
pub mod limits;
pub mod message;
pub mod names;
mod newer;
mod notice;
pub mod occurrence;
pub mod options;
pub mod outbox;
pub mod plan;
pub mod prescan;
pub mod problem;
pub mod reject;
pub mod result;
pub mod tally;
pub mod target;
pub mod version;
mod warnings;

pub use any_code::AnyCode;
pub use code::Code;
pub use import::{Import, ImportId, Params, Status};
pub use notice::{Notice, Remedy};
