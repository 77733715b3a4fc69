//! Reading each kind of option from its text. An error says what to give instead.

use serde::de::DeserializeOwned;
use serde_json::Value;

pub fn word<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_value(Value::from(text)).map_err(|error| {
        let error = error.to_string();
        error.rsplit_once(", expected ").map_or(error.clone(), |(_, choices)| format!("give {choices}"))
    })
}

pub fn flag(text: &str) -> Result<bool, String> {
    text.parse().map_err(|_| "give true or false".to_owned())
}

pub fn within(text: &str, most: u32) -> Result<u32, String> {
    text.parse()
        .ok()
        .filter(|n| (1..=most).contains(n))
        .ok_or(format!("give a whole number from 1 to {most}"))
}

pub fn columns(text: &str) -> Result<Vec<String>, String> {
    let names: Vec<_> = text.split(',').map(|name| name.trim().to_owned()).collect();
    if names.iter().any(String::is_empty) {
        Err("give column names, separated by commas".into())
    } else {
        Ok(names)
    }
}

pub fn field_names(text: &str) -> Result<Vec<String>, String> {
    let names: Vec<_> = text.split(',').map(|name| name.trim().to_owned()).collect();
    let names = Some(names).filter(|names| names.iter().any(|name| !name.is_empty()));
    names.ok_or("give the fields' names in order, separated by commas; an empty one drops its field".into())
}

pub fn footer_rows(text: &str) -> Result<u32, String> {
    text.parse().ok().filter(|rows| *rows <= 100).ok_or("give a whole number from 0 to 100".into())
}

pub fn encoding(text: &str) -> Result<String, String> {
    let encoding = encoding_rs::Encoding::for_label_no_replacement(text.as_bytes());
    let name = encoding.map(|encoding| encoding.name().to_owned());
    name.ok_or("give a WHATWG label, such as utf-8, windows-1252, utf-16le or shift_jis".into())
}

/// Spaces pad fields and quotes enclose them, so neither can part them.
pub fn can_delimit(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"\0\n\r \"".contains(&byte)
}

pub fn delimiter(text: &str) -> Result<char, String> {
    match text.to_ascii_lowercase().as_bytes() {
        b"comma" => Ok(','),
        b"semicolon" => Ok(';'),
        b"tab" | b"\\t" => Ok('\t'),
        b"bar" | b"pipe" => Ok('|'),
        &[byte] if can_delimit(byte) => Ok(byte.into()),
        _ => Err("give comma, semicolon, tab, bar, or one ASCII mark other than a quote".into()),
    }
}

/// It must not be able to pass for a part of the number beside it.
pub fn currency(text: &str) -> Result<String, String> {
    let is_of_number =
        |c: char| c.is_numeric() || c.is_whitespace() || c.is_control() || "+-−–(),'’".contains(c);
    let is_sound =
        (1..=8).contains(&text.chars().count()) && !text.starts_with('.') && !text.contains(is_of_number);
    is_sound.then(|| text.to_owned()).ok_or("give one symbol or code, such as $, € or EUR".into())
}

pub fn year(text: &str) -> Result<u32, String> {
    text.parse().ok().filter(|year| (1000..=9900).contains(year)).ok_or("give a year, such as 1950".into())
}

pub fn zone(text: &str) -> Result<String, String> {
    let zone = jiff::tz::TimeZone::get(text).ok();
    let name = zone.as_ref().and_then(|zone| zone.iana_name());
    name.map(str::to_owned).ok_or("give an IANA name, such as Europe/Berlin or UTC".into())
}
