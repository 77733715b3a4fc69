//! Numbers that stand for a date, but do not say from when they count or in what unit.

use super::bad::Bad;

/// What a number in a date column most likely is.
#[cold]
pub fn name(text: &str) -> Option<Bad> {
    if text.starts_with("/Date(") {
        return Some(Bad::UnixTime("milliseconds"));
    }
    // More likely a date and a time with nothing between their parts.
    if text.starts_with("20") && matches!(text.len(), 10 | 12 | 14 | 17) && !text.contains(['.', ',']) {
        return None;
    }
    match text.replace(',', ".").parse::<f64>().ok()? {
        1e4..1e5 => Some(Bad::DateSerial),
        count => match count.abs() {
            1e8..1e10 => Some(Bad::UnixTime("seconds")),
            1e11..1e13 => Some(Bad::UnixTime("milliseconds")),
            1e14..1e16 => Some(Bad::UnixTime("microseconds")),
            1e17..1e19 => Some(Bad::UnixTime("nanoseconds")),
            _ => None,
        },
    }
}
