//! How many rejects or deletes an import may have.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A count, or a share of a total.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Allowance {
    Count(u64),
    Share(Percent),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Percent(pub(super) f64);

impl TryFrom<String> for Percent {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let number = text.strip_suffix('%').and_then(|number| number.trim().parse().ok());
        let share = number.filter(|n| (0.0..=100.0).contains(n));
        share.map(Self).ok_or("give a count, or a share such as 5%".into())
    }
}

impl From<Percent> for String {
    fn from(percent: Percent) -> Self {
        format!("{}%", percent.0)
    }
}

impl Allowance {
    /// A share of a total that is not yet known is never exceeded.
    pub fn is_exceeded(self, part: u64, total: Option<u64>) -> bool {
        match self {
            Self::Count(most) => part > most,
            Self::Share(Percent(most)) => {
                total.is_some_and(|total| part as f64 * 100.0 > most * total as f64)
            }
        }
    }
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self::Count).or_else(|_| text.to_owned().try_into().map(Self::Share))
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Count(count) => count.fmt(f),
            Self::Share(percent) => String::from(percent).fmt(f),
        }
    }
}
