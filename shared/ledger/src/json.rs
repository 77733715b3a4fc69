//! JSON that is stored or read as text.

use postgres::encoding::Lacking;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::PgConnection;

pub fn to_text(value: &impl Serialize) -> sqlx::Result<String> {
    serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))
}

pub fn from_text<T: DeserializeOwned>(text: &str) -> sqlx::Result<T> {
    serde_json::from_str(text).map_err(|error| sqlx::Error::Decode(error.into()))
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
