//! Why a value cannot be read. Each is worded to follow the value.

use model::catalog::Kind;
use model::names::shown;
use model::options::{DateOrder, DecimalMark};
use model::reject::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Bad {
    #[error("holds a NUL, which PostgreSQL cannot store. Remove it")]
    Nul,
    #[error("holds half of a surrogate pair, which is no character. Remove it")]
    Surrogate,
    #[error("is longer than the column's {limit} characters. Shorten it, or widen the column")]
    TooLong { limit: u32 },
    #[error("is longer than its type allows, which in bytes is {limit}. Shorten it, or make the column text")]
    TooManyBytes { limit: u32 },
    #[error(
        "is not a boolean. Give true or false, yes or no, or 1 or 0, or list the word in the target's values for the column"
    )]
    NotBoolean,
    #[error("is not a whole number. Give digits only, such as 1234")]
    NotInteger,
    #[error("has lost digits to a spreadsheet's rounding. Format the column as text and export it again")]
    Abbreviated,
    #[error("is not a number. Give digits, with a decimal mark if it needs one")]
    NotNumber,
    #[error(
        "has a currency or a unit, which the column cannot keep. Give the number alone, or name its symbol with the option currency"
    )]
    Currency,
    #[error(
        "has a symbol that the option currency does not name. Give the number with that one or none, or change the option"
    )]
    OtherCurrency,
    #[error("has a percent sign, and the column may hold 15% as 15 or as 0.15. Give the number alone")]
    Percent,
    #[error(
        "is in brackets. Give the number alone, with a minus sign before it if it is negative, or give the option currency, under which brackets mean that"
    )]
    Bracketed,
    #[error(
        "has its minus sign last. Put the sign before the number, or give the option currency, under which it may stand there"
    )]
    MinusLast,
    #[error(
        "has a mark that may group thousands or start decimals. Give the option decimal, or drop the grouping"
    )]
    OpenDecimal,
    #[error(
        "does not fit \"decimal={0}\", by which this file is read. Write it like 1234{0}5, or give the other decimal"
    )]
    OtherDecimal(DecimalMark),
    #[error("may have the day or the month first. Give the option date_order, or write it like 2024-03-25")]
    OpenDateOrder,
    #[error(
        "does not fit date_order={0}, by which this file is read. Write it like 2024-03-25, or give the other date_order"
    )]
    OtherDateOrder(DateOrder),
    #[error(
        "has a year of two digits. Write all four, or if the year comes last, give years_from, such as 1950 for 1950 to 2049"
    )]
    ShortYear,
    #[error("is out of the range of the column's type. Correct it, or widen the column")]
    OutOfRange,
    #[error("does not fit numeric({precision},{scale}). Correct it, or widen the column")]
    Overflow { precision: u16, scale: i16 },
    #[error(
        "is not a date or time that can be read without guessing. Write it like 2024-03-25 or 2024-03-25 14:30:00"
    )]
    NotMoment,
    #[error(
        "looks like a Unix time in {0}, which is not read as a date. Convert it, and write it like 2024-03-25 or 2024-03-25 14:30:00Z"
    )]
    UnixTime(&'static str),
    #[error(
        "looks like a spreadsheet's date serial, a count of days. Format the column as dates and save it again, or write it like 2024-03-25"
    )]
    DateSerial,
    #[error("names a day or a time of day that does not exist. Correct it")]
    NoSuchMoment,
    #[error("has a time of day, which a date column would lose. Give the date alone")]
    HasTime,
    #[error("is not a time of day alone. Write it like 14:30:00")]
    NotTime,
    #[error("has a zone, which cannot be converted without a date. Remove it, or make the column timetz")]
    HasZone,
    #[error("is not an amount that can be read without guessing. Write it like 1234.50")]
    NotMoney,
    #[error(
        "is not a duration that can be read without guessing. Write it like 1 day 02:30:00 or 90 minutes"
    )]
    NotInterval,
    #[error(
        "has a minus sign that may be for its first part or for all. Sign each part, like -1 day -02:30:00"
    )]
    OpenSign,
    #[error("has an m that may mean minutes or months. Write min or mon")]
    MinutesOrMonths,
    #[error(
        "looks like hexadecimal digits, but its characters would be stored and not the bytes that they spell. Write the bytes in hexadecimal after \\x or 0x"
    )]
    BareHex,
    #[error("has an odd number of hexadecimal digits. Write two for each byte")]
    OddHex,
    #[error("is not a range. Write it like [2024-03-01,2024-04-01), and a multirange's ranges in braces")]
    NotRange,
    #[error("does not have the {fields} fields of its type. Write them like (a,b)")]
    NotComposite { fields: usize },
    #[error("is not a UUID. Give 32 hexadecimal digits, with or without hyphens")]
    NotUuid,
    #[error("is not an array of up to six dimensions. Write it like [1, 2] or {{1,2}}")]
    NotArray,
    #[error(
        "is not an array. Write it like [1, 2] or {{1,2}}, or give the column a split in the target, such as split = \";\""
    )]
    NotSplit,
}

impl Bad {
    pub fn code(self) -> Code {
        match self {
            Self::Nul => Code::NulByte,
            Self::TooLong { .. } | Self::TooManyBytes { .. } => Code::TooLong,
            _ => Code::InvalidValue,
        }
    }

    /// The option that the message names.
    pub fn remedy(self) -> Option<&'static str> {
        match self {
            Self::OpenDecimal | Self::OtherDecimal(_) => Some("decimal"),
            Self::OpenDateOrder | Self::OtherDateOrder(_) => Some("date_order"),
            Self::ShortYear => Some("years_from"),
            Self::Currency | Self::OtherCurrency | Self::Bracketed | Self::MinusLast => Some("currency"),
            _ => None,
        }
    }

    /// What a number in a date column most likely is. It does not say from when it counts, or in what unit.
    #[cold]
    pub fn of_count(text: &str) -> Option<Self> {
        if text.starts_with("/Date(") {
            return Some(Self::UnixTime("milliseconds"));
        }
        // More likely a date and a time with nothing between their parts.
        if text.starts_with("20") && matches!(text.len(), 10 | 12 | 14 | 17) && !text.contains(['.', ',']) {
            return None;
        }
        match text.replace(',', ".").parse::<f64>().ok()? {
            1e4..1e5 => Some(Self::DateSerial),
            count => match count.abs() {
                1e8..1e10 => Some(Self::UnixTime("seconds")),
                1e11..1e13 => Some(Self::UnixTime("milliseconds")),
                1e14..1e16 => Some(Self::UnixTime("microseconds")),
                1e17..1e19 => Some(Self::UnixTime("nanoseconds")),
                _ => None,
            },
        }
    }

    pub fn message(self, value: &str, kind: &Kind) -> String {
        format!("{} {self}.", self.subject(value, kind))
    }

    /// As `message`, for one of `[fields]`, whose type is the target's and no column's.
    pub fn input_message(self, value: &str, kind: &Kind) -> String {
        let cause = self.to_string().replace("widen the column", "widen its type in [fields]");
        format!("{} {}.", self.subject(value, kind), cause.replace("the column's", "the field's"))
    }

    fn subject(self, value: &str, kind: &Kind) -> String {
        let has_parts =
            matches!(kind, Kind::Array(_) | Kind::Range(_) | Kind::Multirange(_) | Kind::Composite(_))
                && value.starts_with(['[', '(', '{'])
                && value.ends_with([']', ')', '}']);
        let part = match self {
            _ if has_parts => ", or an element of it,",
            Self::NotArray | Self::NotSplit | Self::Surrogate => "",
            _ if matches!(kind, Kind::Array(_)) => ", or a piece of it,",
            _ => "",
        };
        format!("{}{part}", shown(value))
    }

    /// As `message`, for a param or a text of the target's, which no option or rule would mend.
    pub fn own_message(self, value: &str, kind: &Kind) -> String {
        match self {
            Self::OpenDateOrder | Self::ShortYear => Self::NotMoment.message(value, kind),
            _ => self.exact_message(value, kind),
        }
    }

    /// As `message`, for a value to which neither a column's rules nor `decimal` and `currency` apply.
    pub fn exact_message(self, value: &str, kind: &Kind) -> String {
        match self {
            Self::NotSplit => Self::NotArray.message(value, kind),
            Self::NotBoolean => format!("{} is not a boolean. Give true or false.", shown(value)),
            _ if matches!(self.remedy(), Some("currency" | "decimal")) => {
                Self::NotNumber.message(value, kind)
            }
            _ => self.message(value, kind),
        }
    }
}
