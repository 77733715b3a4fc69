//! What the parts that read a workbook's archive share.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;

use model::{Code, Notice};

use crate::error::quotable;

pub type Archive<'a> = zip::ZipArchive<BufReader<&'a File>>;
pub type Book = calamine::Xlsx<BufReader<File>>;

pub const BLOCK: usize = 64 << 10;
pub const ENCRYPTED: &str = "The file is an encrypted workbook. Save a copy without a password.";

pub fn damaged(cause: impl Display) -> Notice {
    let cause = quotable(cause);
    let message = format!(
        "The workbook is cut off or damaged ({cause}). Open it in a spreadsheet, save it as .xlsx, and send it again."
    );
    Notice::new(Code::DamagedWorkbook, message)
}
