//! JSON that is stored or read as text.

use postgres::encoding::Lacking;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use sqlx::PgConnection;

pub fn to_text(value: &impl Serialize) -> sqlx::Result<String> {
    serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))
}

pub fn from_text<T: DeserializeOwned>(text: &str) -> sqlx::Result<T> {
    serde_json::from_str(text).map_err(|error| sqlx::Error::Decode(error.into()))
}

/// Refuses a field that the type lacks. For what says how to import, where a field that is passed over is a rule dropped.
pub fn exactly<'de, T: Deserialize<'de>, D: Deserializer<'de>>(json: D) -> Result<T, D::Error> {
    let mut unknown = None;
    let value = serde_ignored::deserialize(json, |path| unknown = Some(path.to_string()))?;
    unknown.map_or(Ok(value), |path| Err(D::Error::custom(format!("unknown field {path}"))))
}

pub fn exactly_from_text<T: DeserializeOwned>(text: &str) -> sqlx::Result<T> {
    exactly(&mut serde_json::Deserializer::from_str(text)).map_err(|error| sqlx::Error::Decode(error.into()))
}

/// Those of these rows that can be read. A damaged one hides no other.
pub fn readable<T: DeserializeOwned>(rows: Vec<String>) -> Vec<T> {
    rows.iter().filter_map(|row| from_text(row).ok()).collect()
}

/// For a `text` column, in a database of any encoding.
pub fn to_ascii(value: &impl Serialize) -> sqlx::Result<String> {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    Ok(to_text(value)?.encode_utf16().map(escaped).collect())
}

/// For messages, which may quote what the database's encoding lacks, and must never be the reason that a write fails.
pub async fn storable(
    connection: &mut PgConnection,
    messages: Option<&(impl Serialize + Sync)>,
) -> sqlx::Result<Option<String>> {
    let Some(text) = messages.map(to_text).transpose()? else { return Ok(None) };
    Ok(Some(Lacking::among(connection, &[&text]).await?.spell_out(&text).into_owned()))
}
