//! Guessing which column a renamed field is for. A wrong guess is worse than none, so a tie gives none.

use model::catalog::Kind;
use model::names::fold;
use model::plan::Plan;
use model::preview::{FieldUse, PreviewColumn, PreviewField};

use crate::value::is_number;

/// Each field is compared with each column.
const MOST_NAMES: usize = 300;

/// Last words that add nothing, as in `Company name`.
const TRAILERS: [&str; 2] = ["name", "address"];

const SYNONYMS: &[&[&str]] = &[
    &["email", "emailaddress", "mail"],
    &["phone", "phonenumber", "telephone", "telephonenumber", "tel"],
    &["zip", "zipcode", "postcode", "postalcode"],
    &["firstname", "givenname", "forename"],
    &["lastname", "familyname", "surname"],
    &["name", "fullname"],
    &["dob", "dateofbirth", "birthdate", "birthday", "born", "bornon"],
    &["city", "town"],
    &["company", "organisation", "organization"],
    &["number", "no", "nr", "num"],
];

/// Pairs of a column and a field, among those that nothing has matched.
pub fn suggest<'a>(
    fields: &'a [PreviewField],
    columns: &'a [PreviewColumn],
    plan: &Plan,
) -> Vec<(&'a str, &'a str)> {
    let (root, table) = (plan.root(), words(&plan.root().table.name.name));
    let fields =
        fields.iter().filter(|field| field.r#use == FieldUse::Unknown || field.r#use == FieldUse::Dropped);
    let fields = fields.filter(|field| {
        !root.ignore.iter().any(|name| fold(name) == fold(&field.name)) && field.reason.is_none()
    });
    let fields: Vec<_> =
        fields.take(MOST_NAMES).map(|field| (field, Name::new(&field.name, &table))).collect();
    let mut pairs = Vec::new();
    for column in columns.iter().filter(|column| !column.filled).take(MOST_NAMES) {
        let (name, slot) = (Name::new(&column.name, &table), root.table.position(&column.name));
        let kind = slot.map_or(&Kind::Other, |slot| &plan.staged_type(0, slot).kind);
        let fitting = fields.iter().filter(|(field, _)| could_fill(field, kind));
        pairs.extend(fitting.filter_map(|(field, own)| {
            Some((own.likeness(&name)?, column.name.as_str(), field.name.as_str()))
        }));
    }
    best_of_each(pairs)
}

fn best_of_each<'a>(mut pairs: Vec<(u32, &'a str, &'a str)>) -> Vec<(&'a str, &'a str)> {
    let mut chosen = Vec::new();
    pairs.sort_unstable();
    while let Some((likeness, column, field)) = pairs.pop() {
        let rivals = pairs.extract_if(.., |other| other.1 == column || other.2 == field);
        if rivals.filter(|rival| rival.0 == likeness).count() == 0 {
            chosen.push((column, field));
        }
    }
    chosen
}

fn could_fill(field: &PreviewField, kind: &Kind) -> bool {
    let has_digit = |sample: &String| sample.contains(|c: char| c.is_ascii_digit());
    !(is_number(kind) || kind.is_moment()) || field.samples.is_empty() || field.samples.iter().any(has_digit)
}

/// A name's words, less any first ones that only name the table, as in `Customer ID`.
struct Name(Vec<String>);

impl Name {
    fn new(name: &str, table: &[String]) -> Self {
        let own = words(name);
        let names_table =
            own.len() > table.len() && own.iter().zip(table).all(|(word, other)| is_same_word(word, other));
        Self(own[if names_table { table.len() } else { 0 }..].to_vec())
    }

    /// Up to 100. None unless one could well be the other.
    fn likeness(&self, other: &Self) -> Option<u32> {
        let (short, long) =
            if self.0.len() <= other.0.len() { (&self.0, &other.0) } else { (&other.0, &self.0) };
        let (ours, theirs) = (short.concat(), long.concat());
        let is_found = |word: &String| long.iter().any(|other| is_same_word(word, other));
        let is_run = |length| long.windows(length).any(|run| run.concat() == ours);
        // A name's last word says what it is: a `Unit price` is a price, but a `Phone type` is no phone. Anything has a name.
        let head = long.iter().rfind(|word| !TRAILERS.contains(&word.as_str())).or(long.last())?;
        let is_same_thing =
            ours != "name" && (ours.ends_with(head) || short.iter().any(|word| is_same_word(word, head)));
        match () {
            () if ours.is_empty() => None,
            () if ours == theirs => Some(100),
            () if are_synonyms(&ours, &theirs) => Some(90),
            // Any table has an id, so `Order ID` says nothing of which.
            () if ours.chars().count() < 3 => None,
            () if is_same_thing && (short.iter().all(is_found) || (2..long.len()).any(is_run)) => {
                Some(40 + (40 * short.len() / long.len()) as u32)
            }
            () => None,
        }
    }
}

/// Parted at marks, at a capital after a small letter, and between letters and digits. A unit in brackets is left out.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut before) = (String::new(), ' ');
    for c in name.chars().take(100).take_while(|&c| c != '(') {
        if c.is_uppercase() && before.is_lowercase() || c.is_numeric() != before.is_numeric() {
            spaced.push(' ');
        }
        spaced.push(c);
        before = c;
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word.parse::<u64>().map_or_else(|_| fold(word), |number| number.to_string())).collect()
}

fn are_synonyms(one: &str, other: &str) -> bool {
    SYNONYMS.iter().any(|group| group.contains(&one) && group.contains(&other))
}

/// Or one is the other shortened, as `desc` and `qty` are, or misspelt.
fn is_same_word(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    if short.len() < 3 || short.contains(char::is_numeric) || short.chars().next() != long.chars().next() {
        return one == other || are_synonyms(one, other);
    }
    let mut rest = long.chars();
    let is_contracted = short.chars().skip(1).all(|c| !"aeiou".contains(c))
        && short.chars().all(|c| rest.any(|own| own == c));
    long.strip_prefix(short).is_some_and(|rest| short.len() <= 4 || matches!(rest, "" | "s" | "es"))
        || is_contracted
        || are_synonyms(one, other)
        || short.len() >= 5 && strsim::damerau_levenshtein(one, other) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guess(field: &str, columns: &[&'static str]) -> Option<&'static str> {
        let name = |name| Name::new(name, &words("customers"));
        let pairs =
            columns.iter().filter_map(|&column| Some((name(field).likeness(&name(column))?, column, "")));
        best_of_each(pairs.collect()).first().map(|(column, _)| *column)
    }

    #[test]
    fn only_a_likely_column_is_suggested() {
        let columns = [
            "id",
            "email",
            "address",
            "first_name",
            "quantity",
            "price",
            "postal_code",
            "col_1",
            "col_11",
            "description",
        ];
        for (field, column) in [
            ("E-Mail Address", Some("email")),
            ("Customer ID", Some("id")),
            ("Given name", Some("first_name")),
            ("Qty", Some("quantity")),
            ("Unit Price ($)", Some("price")),
            ("ZIP", Some("postal_code")),
            ("Column 01", Some("col_1")),
            ("Column 11", Some("col_11")),
            ("Desciption", Some("description")),
            ("Order ID", None),
            ("Last name", None),
            ("Column 2", None),
            ("Colour", None),
            ("#", None),
        ] {
            assert_eq!(guess(field, &columns), column, "{field}");
        }
        assert_eq!(guess("Date", &["start_date", "end_date"]), None);
        for field in ["Email opt-in", "Phone type", "Company name", "Statement"] {
            assert_eq!(guess(field, &["email", "phone", "name", "state"]), None, "{field}");
        }
        assert_eq!(guess("Company name", &["name", "company"]), Some("company"));
    }
}
