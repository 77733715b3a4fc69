//! Comparing names loosely, and quoting users' text in messages.

/// A name without its case, spaces, `_` and `-`.
pub fn fold(name: &str) -> String {
    name.chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-'))
        .flat_map(char::to_lowercase)
        .collect()
}

/// The candidate that `name` most resembles.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    nearest_first(name, candidates).first().copied()
}

/// The candidates, by how much `name` resembles them.
pub fn nearest_first<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    // Comparing takes the product of the two lengths.
    let start = |name: &str| fold(&name[..name.floor_char_boundary(100)]);
    let name = start(name);
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&name, &start(candidate));
    let mut ranked: Vec<_> =
        candidates.into_iter().map(|candidate| (likeness(candidate), candidate)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, candidate)| candidate).collect()
}

/// ` The nearest is "x".`, or nothing where there is no candidate.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, candidates).map(|near| format!(" The nearest is {}.", shown(near))).unwrap_or_default()
}

/// Users' text for a message: quoted, short, and with control characters escaped.
pub fn shown(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut out = String::from('"');
    for (position, c) in text.chars().enumerate() {
        if position == LONGEST {
            out.push('…');
            break;
        }
        if c.is_control() { out.extend(c.escape_default()) } else { out.push(c) }
    }
    out + "\""
}

/// PostgreSQL stores no NUL, and a message must never be the reason that a write fails.
pub(crate) fn storable(message: String) -> String {
    if message.contains('\0') { message.replace('\0', "\\0") } else { message }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_ignores_case_and_separators() {
        assert_eq!(fold(" First-Name_2 "), "firstname2");
    }

    #[test]
    fn a_misspelling_finds_its_column() {
        assert_eq!(nearest("custmer", ["id", "customer", "total"]), Some("customer"));
    }

    #[test]
    fn shown_text_is_one_short_line() {
        assert_eq!(shown("a\n\u{1b}b"), r#""a\n\u{1b}b""#);
        assert_eq!(shown(&"x".repeat(500)).chars().count(), 83);
    }
}
