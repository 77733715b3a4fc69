//! Amounts for `money`, whose own input function skips a comma wherever it stands.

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
    /// Takes a dollar sign and one sign or pair of brackets in any order, as in `-$5`, `$(5)` and `5 $-`.
    pub fn parse(text: &'a str) -> Result<Self, Bad> {
        let is_mark = |c: char| c.is_whitespace() || "$+()".contains(c) || MINUSES.contains(&c);
        let rest = text.trim_start_matches(is_mark);
        let number = rest.trim_end_matches(is_mark);
        let (before, after) = (&text[..text.len() - rest.len()], &rest[number.len()..]);
        let signs = |marks: &str| -> String {
            marks.replace(MINUSES, "-").chars().filter(|&c| c != '$' && !c.is_whitespace()).collect()
        };
        let in_dollars = before.contains('$');
        let (negative, number) = match (&*signs(before), number, &*signs(after)) {
            // An accounting format shows zero as a dash.
            ("-", "", "") if in_dollars => (false, "0"),
            ("" | "+", _, "") | ("", _, "+") => (false, number),
            ("-", _, "") | ("", _, "-") | ("(", _, ")") => (true, number),
            _ => return Err(Bad::NotMoney),
        };
        Ok(Self { negative, in_dollars, number })
    }
}

/// Writes an amount such as `-$1,234.50` or `(12)` as a plain number.
pub fn plain(text: &str, out: &mut Vec<u8>) -> Result<(), Bad> {
    let Amount { negative, in_dollars, number } = Amount::parse(text)?;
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
    if negative {
        out.push(b'-');
    }
    out.extend(number.bytes().filter(|&byte| byte != b','));
    Ok(())
}
