//! Whether a workbook's archive is sound and within the limits, before any of it is parsed.

use std::io::Read;

use model::limits::Limits;
use model::{Code, Notice};

use super::archive::{Archive, BLOCK, ENCRYPTED, damaged};
use crate::error::ReadError;

/// Sizes are judged as declared, which is quick, and then each part is held to what it declared. Reading to
/// the end also verifies the checksums, which calamine stops short of.
pub fn inspect(
    archive: &mut Archive<'_>,
    names: &[String],
    packed: u64,
    limits: &Limits,
) -> Result<(), ReadError> {
    let parts = || names.iter().enumerate().filter(|(_, name)| !name.contains("/media/"));
    let (mut total, mut held) = (0u64, 0u64);
    for (index, name) in parts() {
        let part = archive.by_index_raw(index).map_err(damaged)?;
        if part.encrypted() {
            return Err(ReadError::file(Code::UnsupportedFile, ENCRYPTED));
        }
        total = total.saturating_add(part.size());
        held = held.saturating_add(memory_per_tag(name).map_or(0, |_| part.size()));
    }
    if total > limits.decompressed_bytes {
        return Err(ReadError::decompressed_too_large(limits));
    }
    refuse_to_hold(held, limits)?;
    ReadError::unless_within(total, packed, limits)?;
    for (index, name) in parts() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = part.size();
        let longest = if name.ends_with(".xml") || name.ends_with(".rels") {
            limits.record_bytes.max(BLOCK)
        } else {
            usize::MAX
        };
        let tags = count_tags(part, size, longest)?;
        held = held.saturating_add(tags * memory_per_tag(name).unwrap_or(0));
        refuse_to_hold(held, limits)?;
    }
    Ok(())
}

/// For a part that calamine loads whole, about how many bytes each tag costs beyond its text.
fn memory_per_tag(name: &str) -> Option<u64> {
    let is = |ending| name.ends_with(ending);
    if is("sharedstrings.xml") {
        Some(8)
    } else {
        (is("styles.xml") || is("workbook.xml") || is("workbook.xml.rels") || is("app.xml")).then_some(128)
    }
}

fn refuse_to_hold(bytes: u64, limits: &Limits) -> Result<(), Notice> {
    if bytes <= limits.shared_strings_bytes {
        return Ok(());
    }
    let message = format!(
        "The workbook's shared strings and styles are past the limit of {} bytes. \
         Save the sheet as CSV, or raise LONGSHORE_MAX_SHARED_STRINGS_BYTES.",
        limits.shared_strings_bytes
    );
    Err(Notice::new(Code::SharedStringsTooLarge, message))
}

/// The text between two tags is read whole, so none may be longer than `longest`.
fn count_tags(mut part: impl Read, size: u64, longest: usize) -> Result<u64, Notice> {
    let mut block = vec![0; BLOCK];
    let (mut read, mut tags, mut text) = (0, 0, 0);
    loop {
        let length = part.read(&mut block).map_err(damaged)?;
        let bytes = &block[..length];
        read += length as u64;
        if read > size {
            return Err(damaged("a part is larger than it declares"));
        }
        if text + memchr::memchr(b'<', bytes).unwrap_or(length) > longest {
            let message = format!(
                "A cell of the workbook is past the limit of {longest} bytes. \
                 Shorten it, or raise LONGSHORE_MAX_RECORD_BYTES."
            );
            return Err(Notice::new(Code::RecordTooLarge, message));
        }
        if length == 0 {
            return Ok(tags);
        }
        tags += memchr::memchr_iter(b'<', bytes).count() as u64;
        text = memchr::memrchr(b'<', bytes).map_or(text + length, |last| length - last);
    }
}
