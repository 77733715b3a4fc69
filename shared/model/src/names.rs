//! Comparing names loosely, and quoting users' text in messages.

use unicode_normalization::UnicodeNormalization;

/// The characters of a text that a message shows.
const LONGEST: usize = 80;

/// How closely two names with the same [`fold`] agree. The closest match wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// As `Maße` and `MASSE`, or `é` written in two ways.
    Folded,
    /// The same letters, but for their case and what separates them.
    SameLetters,
    Exact,
}

impl Likeness {
    pub fn of(one: &str, other: &str) -> Self {
        if one.trim() == other.trim() {
            Self::Exact
        } else if letters(one).eq(letters(other)) {
            Self::SameLetters
        } else {
            Self::Folded
        }
    }
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase)
}

/// A name without its case, spaces, `_` and `-`, in one of the ways that Unicode can spell it.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return letters(name).collect();
    }
    let decomposed: String = letters(name).nfkd().collect();
    let mut folded = String::new();
    // By way of capitals, ß is ss, ς is σ and ı is i.
    for c in letters(&decomposed.to_uppercase()) {
        match (folded.chars().next_back(), c) {
            // The dot of a Turkish İ, and the accent that Greek capitals drop.
            (Some('i'), '\u{307}') | (Some('α'..='ω' | '\u{308}'), '\u{301}') => {}
            // Marks that do not show.
            (_, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}') => {}
            _ => folded.push(c),
        }
    }
    folded.nfc().collect()
}

/// The candidate that `name` most resembles, unless none is near.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    nearest_first(name, candidates).into_iter().find(|candidate| is_near(name, candidate))
}

/// Whether one could be the other misspelt, shortened or with a word added.
fn is_near(one: &str, other: &str) -> bool {
    // A schema that both name makes them no more alike.
    let (one, other) = match (one.split_once('.'), other.split_once('.')) {
        (Some((ours, one)), Some((theirs, other))) if ours == theirs => (one, other),
        _ => (one, other),
    };
    let mut pair = [(start(one), one), (start(other), other)];
    pair.sort_by_key(|(name, _)| name.chars().count());
    let [(short, _), (long, written)] = &pair;
    let (shorter, longer) = (short.chars().count(), long.chars().count());
    let mut rest = long.chars();
    let is_shortened =
        short.chars().next() == long.chars().next() && short.chars().all(|c| rest.any(|l| l == c));
    let edits = strsim::damerau_levenshtein(short, long);
    2 * edits < longer
        || (edits == 1 && longer == 2)
        || (shorter >= 3 && (is_shortened || long.contains(short.as_str())))
        || (shorter == 2 && long.ends_with(short.as_str()) && ends_with_short_word(written))
}

/// Whether the last two letters are a word, as in `user_id` and `userId` but not `paid`.
fn ends_with_short_word(name: &str) -> bool {
    let mut backwards = name.trim_end_matches(|c: char| !c.is_alphanumeric()).chars().rev().skip(1);
    let (Some(first), Some(before)) = (backwards.next(), backwards.next()) else { return true };
    // A script without capitals marks no words.
    !before.is_uppercase() && (!before.is_lowercase() || first.is_uppercase())
}

/// Comparing takes the product of the two lengths.
fn start(name: &str) -> String {
    fold(&name[..name.floor_char_boundary(100)])
}

/// The candidates, by how much `name` resembles them.
pub fn nearest_first<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let name = start(name);
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&name, &start(candidate));
    let mut ranked: Vec<_> =
        candidates.into_iter().map(|candidate| (likeness(candidate), candidate)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, candidate)| candidate).collect()
}

/// ` The nearest is "x".`, or nothing where no candidate is near.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, candidates).map(|near| format!(" The nearest is {}.", shown(near))).unwrap_or_default()
}

/// Users' text for a message: quoted, short, and with control characters escaped.
pub fn shown(text: &str) -> String {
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

/// As [`shown`], but it is the end of a long path that is kept.
pub fn shown_file(name: &str) -> String {
    match name.char_indices().rev().nth(LONGEST - 2).filter(|(start, _)| *start > 0) {
        Some((start, _)) => shown(&format!("…{}", &name[start..])),
        None => shown(name),
    }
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
    fn folding_ignores_how_unicode_spells_a_name() {
        for (one, other) in [
            ("cate\u{301}gorie", "CATÉGORIE"),
            ("ŞEHİR", "şehir"),
            ("AÇIKLAMA", "açıklama"),
            ("STRASSE", "straße"),
            ("ΟΔΟΣ", "οδός"),
            ("ＩＤ\u{200b}", "id"),
        ] {
            assert_eq!((fold(one), Likeness::of(one, other)), (fold(other), Likeness::Folded));
        }
        assert_ne!(fold("año"), fold("ano"));
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        let columns = ["id", "name", "quantity", "public.orders"];
        for (name, near) in [
            ("user_id", "id"),
            ("userId", "id"),
            ("USER ID", "id"),
            ("nmae", "name"),
            ("qty", "quantity"),
            ("Full name", "name"),
            ("orders", columns[3]),
        ] {
            assert_eq!(nearest(name, columns), Some(near));
        }
        for name in ["colour", "age", "paid", "valid", "PAID", "x", "", "public.zones"] {
            assert_eq!(suggestion(name, columns), "", "{name}");
        }
    }

    #[test]
    fn shown_text_is_one_short_line() {
        assert_eq!(shown("a\n\u{1b}b"), r#""a\n\u{1b}b""#);
        assert_eq!(shown(&"x".repeat(500)).chars().count(), 83);
    }
}
