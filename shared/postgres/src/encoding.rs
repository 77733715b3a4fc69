//! Characters that a database cannot hold, as its encoding is not UTF-8.

use std::borrow::Cow;
use std::collections::BTreeSet;

use sqlx::PgConnection;

/// Whether there are any such characters.
pub async fn is_narrow(connection: &mut PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar("select getdatabaseencoding() not in ('UTF8', 'SQL_ASCII')")
        .fetch_one(connection)
        .await
}

#[derive(Default)]
pub struct Lacking(BTreeSet<char>);

impl Lacking {
    pub async fn among(connection: &mut PgConnection, texts: &[&str]) -> sqlx::Result<Self> {
        if texts.iter().all(|text| text.is_ascii()) || !is_narrow(connection).await? {
            return Ok(Self::default());
        }
        let used: BTreeSet<_> =
            texts.iter().flat_map(|text| text.chars()).filter(|c| !c.is_ascii()).collect();
        // As bytes, since one such character would have the server refuse a parameter of text whole.
        let bytes: Vec<_> = used.iter().map(|c| c.to_string().into_bytes()).collect();
        let sql = "select errors from longshore.read_values($1, 'convert_from(v, ''UTF8'')', false, null)";
        let errors: Option<Vec<Option<String>>> =
            sqlx::query_scalar(sql).bind(bytes).fetch_one(connection).await?;
        let verdicts = used.into_iter().zip(errors.unwrap_or_default());
        Ok(Self(verdicts.filter_map(|(c, error)| error.map(|_| c)).collect()))
    }

    pub fn first_in(&self, text: &str) -> Option<char> {
        if self.0.is_empty() { None } else { text.chars().find(|c| self.0.contains(c)) }
    }

    /// A message with `<U+20AC>` in place of each.
    pub fn spell_out<'a>(&self, message: &'a str) -> Cow<'a, str> {
        if self.first_in(message).is_none() {
            return message.into();
        }
        let spelt = |c: char| match c {
            _ if !self.0.contains(&c) => c.to_string(),
            '…' => "...".to_owned(),
            _ => format!("<U+{:04X}>", u32::from(c)),
        };
        message.chars().map(spelt).collect()
    }
}
