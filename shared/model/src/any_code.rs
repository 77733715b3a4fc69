//! A code as it is stored or sent, perhaps by another release.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};

/// One of the enum `C`, or one that this build does not know, which is passed on as it came.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String", bound = "C: FromStr")]
pub enum AnyCode<C> {
    Known(C),
    Unknown(String),
}

impl<C: Copy + Into<&'static str>> AnyCode<C> {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Known(code) => (*code).into(),
            Self::Unknown(text) => text,
        }
    }
}

impl<C: FromStr> From<String> for AnyCode<C> {
    fn from(text: String) -> Self {
        text.parse().map_or(Self::Unknown(text), Self::Known)
    }
}

impl<C: PartialEq> PartialEq<C> for AnyCode<C> {
    fn eq(&self, other: &C) -> bool {
        matches!(self, Self::Known(code) if code == other)
    }
}

impl<C: Copy + Into<&'static str>> fmt::Display for AnyCode<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl<C: Copy + Into<&'static str>> Serialize for AnyCode<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
