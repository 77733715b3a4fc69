//! What writing a journal, showing it and taking it back have in common.

mod blank;
mod given;
mod pages;
pub mod show;
mod values;

pub(crate) use self::blank::{
    Gap, blank_page, ensure_identified, ensure_none_cleared, keyless, unidentified,
};
pub(crate) use self::given::{Found, Given, ROOM, journaled};
pub use self::pages::Pages;
pub(crate) use self::values::{Side, changed, is_same, picked};
