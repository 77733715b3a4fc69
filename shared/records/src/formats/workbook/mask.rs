//! Number formats that spell a code, as `00000\-0000` does a postal code and `"INV-"0000` an invoice's number.

use std::cmp::Ordering;

/// A spreadsheet allows no longer format.
const LONGEST: usize = 255;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// A digit, or else a zero.
    Zero,
    /// A digit, or else nothing.
    Hash,
    Literal(char),
}

/// What stands between two semicolons.
#[derive(Default, PartialEq)]
struct Section {
    /// A comparison, and the number to compare with.
    condition: Option<(String, f64)>,
    places: Vec<Place>,
    /// It has decimals, grouping, a percent sign or the like.
    is_quantity: bool,
}

#[derive(PartialEq)]
pub struct Mask(Vec<Section>);

impl Mask {
    /// `None` for a format that only dresses a quantity.
    pub fn parse(code: &str) -> Option<Self> {
        let (mut sections, mut chars) =
            (vec![Section::default()], (code.len() <= LONGEST).then(|| code.chars())?);
        while let Some(c) = chars.next() {
            let section = sections.last_mut()?;
            match c {
                '0' => section.places.push(Place::Zero),
                '#' => section.places.push(Place::Hash),
                '\\' => section.places.extend(chars.next().map(Place::Literal)),
                '"' => section.places.extend(chars.by_ref().take_while(|&c| c != '"').map(Place::Literal)),
                '-' | '+' | ' ' | '(' | ')' | ':' => section.places.push(Place::Literal(c)),
                // These only align what is shown.
                '_' | '*' => _ = chars.next(),
                '[' => section.bracket(&chars.by_ref().take_while(|&c| c != ']').collect::<String>()),
                ';' => sections.push(Section::default()),
                _ => section.is_quantity = true,
            }
        }
        if sections.iter().all(|section| section.condition.is_none()) {
            // The others are for negative numbers, zero and text.
            sections.truncate(1);
        }
        sections.iter().any(Section::is_code).then_some(Self(sections))
    }

    /// What a cell shows for a whole number that is written plainly.
    pub fn show(&self, number: &str) -> Option<String> {
        let value = number.parse::<i64>().ok()?;
        let section = self.0.iter().find(|section| section.takes(value as f64)).filter(|s| s.is_code())?;
        if section.places.iter().all(|place| *place == Place::Zero) {
            return Some(format!("{value:0width$}", width = section.places.len()));
        }
        let mut digits = (value >= 0).then(|| number.trim_start_matches('0').chars().rev())?;
        let first = section.places.iter().position(Place::is_digit)?;
        let mut backwards = Vec::new();
        for (at, place) in section.places.iter().enumerate().rev() {
            match place {
                Place::Zero => backwards.push(digits.next().unwrap_or('0')),
                Place::Hash => backwards.extend(digits.next()),
                Place::Literal(c) => backwards.push(*c),
            }
            if at == first {
                backwards.extend(digits.by_ref());
            }
        }
        let shown: String = backwards.into_iter().rev().collect();
        shown.contains(|c: char| c.is_ascii_digit()).then(|| shown.trim().to_owned())
    }
}

impl Place {
    fn is_digit(&self) -> bool {
        !matches!(self, Self::Literal(_))
    }
}

impl Section {
    /// A condition, a currency, or else a colour or a language.
    fn bracket(&mut self, text: &str) {
        let number = text.trim_start_matches(['<', '>', '=']);
        if number.len() < text.len() {
            self.condition = number.parse().ok().map(|to| (text[..text.len() - number.len()].to_owned(), to));
        }
        self.is_quantity |= text.starts_with('$') && !text.starts_with("$-");
    }

    fn takes(&self, value: f64) -> bool {
        let Some((comparison, to)) = &self.condition else { return true };
        match value.partial_cmp(to) {
            Some(Ordering::Less) => comparison.contains('<'),
            Some(Ordering::Greater) => comparison.contains('>'),
            _ => comparison.contains('='),
        }
    }

    /// Whether it pads with zeros, or puts marks between the digits, and is not an amount with a sign or a unit.
    fn is_code(&self) -> bool {
        let (Some(first), Some(last)) =
            (self.places.iter().position(Place::is_digit), self.places.iter().rposition(Place::is_digit))
        else {
            return false;
        };
        let (before, after) = (literals(&self.places[..first]), literals(&self.places[last + 1..]));
        let has_unit = after.starts_with(char::is_whitespace) && after.contains(char::is_alphabetic);
        if self.is_quantity || has_unit || literals(&self.places).contains(is_currency) {
            return false;
        }
        let digits = &self.places[first..=last];
        if !digits.iter().all(Place::is_digit) {
            return !groups_thousands(digits);
        }
        let has_label = before.contains(|c: char| c.is_alphanumeric() || c == '#');
        let has_ending = after.starts_with(['-', '/']) && after.contains(char::is_alphanumeric);
        let is_bare = before.trim().is_empty() && after.trim().is_empty();
        digits.iter().filter(|place| **place == Place::Zero).count() > 1
            && (has_label || has_ending || is_bare)
    }
}

fn literals(places: &[Place]) -> String {
    places.iter().filter_map(|place| if let Place::Literal(c) = place { Some(*c) } else { None }).collect()
}

fn is_currency(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20cf}' | '￥')
}

/// As `# ###` and `##\,##\,##0` do. `000 000 000` and `0## ### ###` keep a leading zero, which no amount has.
fn groups_thousands(digits: &[Place]) -> bool {
    let groups: Vec<_> = digits.split(|place| !place.is_digit()).filter(|group| !group.is_empty()).collect();
    let is_in_threes = matches!(&groups[..], [[_] | [Place::Hash, _] | [Place::Hash, _, _], rest @ ..]
        if rest.iter().all(|group| group.len() == 3));
    let has_units = digits.windows(3).any(|three| three == [Place::Hash, Place::Hash, Place::Zero]);
    (is_in_threes || has_units) && literals(digits).chars().all(|c| c.is_whitespace() || ".,'’".contains(c))
}
