//! Amounts for `money`, whose own input function skips a comma wherever it stands.

use super::Bad;

/// Writes an amount such as `-$1,234.50` or `(12)` as a plain number.
pub fn plain(text: &str, out: &mut Vec<u8>) -> Result<(), Bad> {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let amount = bracketed.unwrap_or(text);
    let number = amount.trim_start_matches(['+', '-', '$', ' ']);
    let marks = &amount[..amount.len() - number.len()];
    let signs = marks.matches(['+', '-']).count() + usize::from(bracketed.is_some());
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let commas_group_thousands = whole.split_once(',').is_none_or(|(first, rest)| {
        // Alone, 1,500 may be one and a half.
        (marks.contains('$') || number.contains('.'))
            && (1..=3).contains(&first.len())
            && rest.split(',').all(|group| group.len() == 3)
    });
    let mut digits = whole.bytes().filter(|&byte| byte != b',').chain(fraction.bytes()).peekable();
    if signs > 1 || !commas_group_thousands || digits.peek().is_none() || !digits.all(|d| d.is_ascii_digit())
    {
        return Err(Bad::NotMoney);
    }
    if bracketed.is_some() || marks.contains('-') {
        out.push(b'-');
    }
    out.extend(number.bytes().filter(|&byte| byte != b','));
    Ok(())
}
