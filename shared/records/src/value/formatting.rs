//! What a spreadsheet's number format has put around a sound number that was refused.

use model::catalog::Kind;
use model::options::DecimalMark;

use super::bad::Bad;
use super::figure::{self, is_number};
use super::money::Amount;

impl Bad {
    /// The plainer cause, if the text that was refused shows one.
    pub fn in_view_of(self, text: &str, kind: &Kind, currency: Option<&str>) -> Self {
        let is_malformed =
            matches!(self, Self::NotInteger | Self::NotNumber | Self::NotMoney) && is_number(kind);
        match self {
            _ if text.contains('\0') => Self::Nul,
            Self::NotArray if !text.starts_with(['[', '{']) => Self::NotSplit,
            _ if is_malformed && currency.is_some() => beside_currency(text, currency).unwrap_or(self),
            Self::NotMoney if text.contains(is_other_currency) => Self::Currency,
            Self::NotMoney => {
                formatting(text).filter(|&bad| bad == Self::Currency && !text.contains('$')).unwrap_or(self)
            }
            _ if is_malformed => formatting(text).unwrap_or(self),
            _ => self,
        }
    }
}

fn is_other_currency(sign: char) -> bool {
    matches!(sign, '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20cf}')
}

/// What stands before a sound number, the number, and what follows it.
fn parts(text: &str) -> Option<[&str; 3]> {
    let (start, last) = (text.find(|c: char| c.is_ascii_digit())?, text.rfind(|c: char| c.is_ascii_digit())?);
    let number = &text[start..=last];
    figure::plain(number, DecimalMark::Point).or_else(|| figure::plain(number, DecimalMark::Comma))?;
    Some([&text[..start], number, &text[last + 1..]])
}

fn formatting(text: &str) -> Option<Bad> {
    let [before, number, after] = parts(text)?;
    let is_sign = |c: char| c == '$' || is_other_currency(c);
    let is_code = |word: &str| word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_spaced_symbol = |word: &str| {
        let letters = word.trim().trim_end_matches('.');
        word.trim() != word
            && (1..=3).contains(&letters.chars().count())
            && letters.chars().all(char::is_alphabetic)
    };
    let leading = before.trim_start_matches('-');
    // Before digits alone, as in ABC123, a code is more likely part of an id.
    let has_word = is_spaced_symbol(leading)
        || is_spaced_symbol(after)
        || is_code(after)
        || is_code(leading) && number.contains(['.', ',']);
    match after.trim_start() {
        _ if before.contains('(') && after.contains(')') => Some(Bad::Bracketed),
        _ if has_word || text.contains(is_sign) => Some(Bad::Currency),
        "%" => Some(Bad::Percent),
        "-" | "−" => Some(Bad::MinusLast),
        _ => None,
    }
}

/// What is still around the number once the option's own symbol and the signs are off.
fn beside_currency(text: &str, currency: Option<&str>) -> Option<Bad> {
    let [before, _, after] = parts(Amount::parse(text, currency).ok()?.number)?;
    let [before, after, own] =
        [before, after, currency?].map(|around| around.trim().trim_matches(['.', ',']));
    // The option's own symbol, given twice, is no other.
    match [before, after].map(|around| if around.eq_ignore_ascii_case(own) { "" } else { around }) {
        ["", ""] => None,
        ["", "%"] => Some(Bad::Percent),
        _ => Some(Bad::OtherCurrency),
    }
}
