//! Amounts: numbers with a currency, and those for `money`, whose own input function skips a comma wherever it stands.

use super::bad::Bad;

const MINUSES: [char; 3] = ['-', '−', '–'];

/// A number, with the signs and brackets around it taken off.
pub struct Amount<'a> {
    pub negative: bool,
    /// The dollar sign comes first, as it does where commas group thousands.
    pub in_dollars: bool,
    pub number: &'a str,
}

impl<'a> Amount<'a> {
    /// Takes a symbol and one sign or pair of brackets in any order, as in `-$5`, `$(5)` and `5 $-`. With no
    /// `currency`, the symbol is a dollar sign.
    pub fn parse(text: &'a str, currency: Option<&str>) -> Result<Self, Bad> {
        let is_sign = |c: char| matches!(c, '+' | '(' | ')') || MINUSES.contains(&c);
        let is_mark = |c: char| c.is_whitespace() || is_sign(c) || c == '$' && currency.is_none();
        let rest = text.trim_start_matches(is_mark);
        let past_symbol = currency.and_then(|symbol| {
            let (start, rest) = rest.split_at_checked(symbol.len())?;
            start.eq_ignore_ascii_case(symbol).then(|| rest.trim_start_matches(is_mark))
        });
        let rest = past_symbol.unwrap_or(rest);
        let number = rest.trim_end_matches(is_mark);
        let up_to_symbol = currency.filter(|_| past_symbol.is_none()).and_then(|symbol| {
            let (number, end) = number.split_at_checked(number.len().checked_sub(symbol.len())?)?;
            end.eq_ignore_ascii_case(symbol).then(|| number.trim_end_matches(is_mark))
        });
        let number = up_to_symbol.unwrap_or(number);
        let (before, after) = (&text[..text.len() - rest.len()], &rest[number.len()..]);
        let signs = |marks: &str| -> String {
            marks
                .chars()
                .filter(|&c| is_sign(c))
                .map(|c| if MINUSES.contains(&c) { '-' } else { c })
                .collect()
        };
        let in_dollars = before.contains('$') && currency.is_none_or(|symbol| symbol == "$");
        let (negative, number) = match (&*signs(before), number, &*signs(after)) {
            // An accounting format shows zero as a dash.
            ("-", "", "") if in_dollars || past_symbol.is_some() => (false, "0"),
            ("" | "+", _, "") | ("", _, "+") => (false, number),
            ("-", _, "") | ("", _, "-") | ("(", _, ")") => (true, number),
            _ => return Err(Bad::NotMoney),
        };
        Ok(Self { negative, in_dollars, number })
    }
}

/// Writes an amount such as `-$1,234.50` or `(12)` as a plain number.
pub fn plain(text: &str) -> Result<String, Bad> {
    let Amount { negative, in_dollars, number } = Amount::parse(text, None)?;
    let (integral, fraction) = number.split_once('.').unwrap_or((number, ""));
    let commas_group_thousands = integral.split_once(',').is_none_or(|(first, rest)| {
        // Alone, 1,500 may be one and a half.
        (in_dollars || number.contains('.'))
            && (1..=3).contains(&first.len())
            && rest.split(',').all(|group| group.len() == 3)
    });
    let mut digits = integral.bytes().filter(|&byte| byte != b',').chain(fraction.bytes()).peekable();
    if !commas_group_thousands || digits.peek().is_none() || !digits.all(|d| d.is_ascii_digit()) {
        return Err(Bad::NotMoney);
    }
    Ok(format!("{}{}", if negative { "-" } else { "" }, number.replace(',', "")))
}
