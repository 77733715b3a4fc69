//! Which table or target a file's name stands for.

use unicode_normalization::UnicodeNormalization;
use wildmatch::WildMatch;

use crate::names::{Likeness, fold};

const COMPRESSED: [&str; 4] = ["gz", "gzip", "zst", "zstd"];
/// Writers of Parquet put these before its extension.
const CODECS: [&str; 7] = ["snappy", "gz", "gzip", "zst", "zstd", "lz4", "brotli"];
const REJECTS: &str = ".rejects.";

/// The candidates that a name leads to.
#[derive(Debug, PartialEq)]
pub enum Found {
    None,
    One(usize),
    /// The first two of those that fit equally well.
    Several([usize; 2]),
}

impl Found {
    /// The candidate with the highest score.
    fn best<S: Ord + Copy>(scored: impl Iterator<Item = (usize, S)>) -> Self {
        let scored: Vec<_> = scored.collect();
        let most = scored.iter().map(|(_, score)| *score).max();
        let mut best = scored.iter().filter(|(_, score)| Some(*score) == most).map(|(place, _)| *place);
        match (best.next(), best.next()) {
            (Some(one), Some(other)) => Self::Several([one, other]),
            (one, _) => one.map_or(Self::None, Self::One),
        }
    }
}

/// Whether a part of a path makes its file one that a set passes over.
pub fn is_hidden(part: &str) -> bool {
    part == "__MACOSX" || part.starts_with('.') && !matches!(part, "." | "..")
}

/// A path without its folders.
pub fn base(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn without_any<'a>(name: &'a str, extensions: &[&str]) -> &'a str {
    let is_listed = |own: &str| extensions.iter().any(|listed| listed.eq_ignore_ascii_case(own));
    name.rsplit_once('.').filter(|(_, own)| is_listed(own)).map_or(name, |(stem, _)| stem)
}

/// A file's name without folders and extension: `orders` for `2026/orders.csv.gz`.
pub fn stem(name: &str) -> &str {
    let name = without_any(base(original_of(name)), &COMPRESSED);
    without_any(name.rsplit_once('.').map_or(name, |(stem, _)| stem), &CODECS)
}

/// The name under which a file's rejects are put in an archive. It leads to the same target, and out of no folder.
pub fn of_rejects(name: &str, extension: &str) -> String {
    let parts = original_of(name).split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    let name = parts.map(|part| if part == ".." { "__" } else { part }).collect::<Vec<_>>().join("/");
    if without_any(&name, &[extension]) == name { format!("{name}{REJECTS}{extension}") } else { name }
}

fn original_of(name: &str) -> &str {
    let split = name.rsplit_once(REJECTS).filter(|(_, extension)| matches!(*extension, "csv" | "ndjson"));
    split.map_or(name, |(original, _)| original)
}

/// The tables of a schema, to be found by the rule for columns.
pub struct Tables<'a>(Vec<(&'a str, String)>);

impl<'a> Tables<'a> {
    pub fn new(names: &'a [String]) -> Self {
        Self(names.iter().map(|name| (name.as_str(), fold(name))).collect())
    }

    pub fn named(&self, name: &str) -> Found {
        let folded = fold(name);
        let alike = self.0.iter().enumerate().filter(|(_, (_, own))| *own == folded);
        Found::best(alike.map(|(place, (table, _))| (place, Likeness::of(name, table))))
    }

    /// A sheet's name has no extension to drop.
    pub fn of_file(&self, name: &str, is_sheet: bool) -> Found {
        match self.named(base(original_of(name))) {
            Found::None if !is_sheet => self.named(stem(name)),
            found => found,
        }
    }
}

/// The patterns of each of a set's targets.
pub struct Patterns(Vec<Vec<Pattern>>);

struct Pattern {
    glob: WildMatch,
    /// The parts of a path's end that it is compared with.
    parts: usize,
    /// Its characters that are no wildcards. Of the patterns that fit a name, the one with the most wins.
    letters: usize,
}

impl Patterns {
    pub fn new<'a>(targets: impl Iterator<Item = &'a [String]>) -> Self {
        let pattern = |text: &String| Pattern {
            glob: WildMatch::new(&plain(text)),
            parts: text.split('/').count(),
            letters: text.chars().filter(|c| !matches!(c, '*' | '?')).count(),
        };
        Self(targets.map(|texts| texts.iter().map(pattern).collect()).collect())
    }

    pub fn of_file(&self, name: &str) -> Found {
        let name = plain(original_of(name));
        let spellings = [&name, without_any(&name, &COMPRESSED)];
        let fits = |pattern: &&Pattern| {
            spellings.iter().any(|path| pattern.glob.matches(last_parts(path, pattern.parts)))
        };
        let score = |own: &[Pattern]| own.iter().filter(fits).map(|pattern| pattern.letters).max();
        Found::best(self.0.iter().enumerate().filter_map(|(place, own)| Some((place, score(own)?))))
    }
}

/// A Mac spells accents apart from their letters.
fn plain(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

fn last_parts(path: &str, count: usize) -> &str {
    path.rmatch_indices('/').nth(count - 1).map_or(path, |(slash, _)| &path[slash + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(texts: &[&str]) -> Vec<String> {
        texts.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_file_goes_to_the_table_of_its_name_less_its_extension() {
        let names = strings(&["order_lines", "orders", "ab", "a_b", "v1.2"]);
        let tables = Tables::new(&names);
        for name in ["x/Order Lines.csv", "order-lines.csv.gz", "ORDERLINES.snappy.parquet", "order_lines"] {
            assert_eq!(tables.of_file(name, false), Found::One(0), "{name}");
        }
        for name in ["orders.old.csv", "orders.csv.md5", "orders/part.csv"] {
            assert_eq!(tables.of_file(name, false), Found::None, "{name}");
        }
        assert_eq!(tables.of_file("orders.old", true), Found::None);
        assert_eq!(tables.of_file("v1.2", true), Found::One(4));
        assert_eq!(tables.of_file("a_b.csv", false), Found::One(3));
        assert_eq!(tables.of_file("A B.csv", false), Found::Several([2, 3]));
    }

    #[test]
    fn the_most_specific_pattern_wins() {
        let texts =
            [strings(&["order*.csv"]), strings(&["order_lines*.csv", "old/*"]), strings(&["*xyz_.csv?"])];
        let patterns = Patterns::new(texts.iter().map(Vec::as_slice));
        assert_eq!(patterns.of_file("a/ORDERS-1.csv.gz"), Found::One(0));
        assert_eq!(patterns.of_file("order_lines.csv"), Found::One(1));
        assert_eq!(patterns.of_file("export/old/x.txt"), Found::One(1));
        assert_eq!(patterns.of_file("orders/x.csv"), Found::None);
        let texts = [strings(&["a*"]), strings(&["*b"])];
        assert_eq!(Patterns::new(texts.iter().map(Vec::as_slice)).of_file("ab"), Found::Several([0, 1]));
    }

    #[test]
    fn the_name_of_a_files_rejects_is_safe_and_leads_to_its_target() {
        assert_eq!(of_rejects("x/orders.CSV", "csv"), "x/orders.CSV");
        assert_eq!(of_rejects("/../orders.parquet", "ndjson"), "__/orders.parquet.rejects.ndjson");
        assert_eq!(of_rejects("Orders.rejects.csv", "csv"), "Orders.rejects.csv");
        let texts = [strings(&["orders.parquet"])];
        assert_eq!(
            Patterns::new(texts.iter().map(Vec::as_slice)).of_file("orders.parquet.rejects.ndjson"),
            Found::One(0)
        );
    }
}
