//! Finding the header and the delimiter in a file's first lines.

use std::cmp::Reverse;

use model::layout::Sheet;
use model::options::{Options, ShortRows, suggested};
use model::{Code, Notice};

use super::dialect::{Dialect, Unquoter};
use super::syntax;
use crate::error::ReadError;
use crate::open::{TextWindow, is_break, line_breaks};
use crate::reader::Evidence;

const DELIMITERS: &[u8] = b",;\t|";
const SEARCHED_BYTES: usize = 256 << 10;
const SEARCHED_ROWS: usize = 100;
/// Further down, one column's name alone is as likely to be a value.
const TITLE_ROWS: usize = 5;

/// Moves to the start of the header's line, or with none to the first row, and gives the delimiter.
pub fn locate<D: Dialect>(
    file: &mut TextWindow,
    options: &Options,
    evidence: Evidence<'_>,
) -> Result<u8, ReadError> {
    file.fill(SEARCHED_BYTES)?;
    let hint = hint(file.rest());
    if let Some(line) = options.header_row.map(u64::from) {
        file.skip_to_line(line)?;
        file.fill(SEARCHED_BYTES)?;
        if file.line() != line || file.rest().bytes().next().is_none_or(is_break) {
            return Err(no_header_on(line));
        }
    } else if hint.is_some() {
        file.skip_to_line(file.line() + 1)?;
    }
    let given = options.delimiter.and_then(|delimiter| u8::try_from(delimiter).ok()).or(hint);
    let delimiters = if given.is_some() { given.as_slice() } else { DELIMITERS };
    let text = &file.rest()[..file.rest().floor_char_boundary(SEARCHED_BYTES)];
    if let Some(names) = &options.field_names {
        let read =
            |&d: &u8| rows::<D>(text, file.line(), d, row_length, evidence).take(SEARCHED_ROWS).collect();
        let readings: Vec<Vec<_>> = delimiters.iter().map(read).collect();
        return given.map_or_else(|| by_width(&readings, names.len(), options), Ok);
    }
    let most = if options.header_row.is_some() { 1 } else { SEARCHED_ROWS };
    let read = |length: RowLength| -> Vec<Vec<_>> {
        delimiters
            .iter()
            .map(|&d| rows::<D>(text, file.line(), d, length, evidence).take(most).collect())
            .collect()
    };
    let mut readings = read(row_length);
    // By chance, a title's lone quote may be closed in a record, and so enclose the header.
    let likely = readings.iter().flatten().filter(|row| row.known > 0 && row.filled > 1);
    let first_likely = likely.map(|row| row.line).min().unwrap_or(u64::MAX);
    if first_likely > file.line() {
        let by_line = read(line_length);
        if by_line.iter().flatten().any(|row| row.is_convincing() && row.line < first_likely) {
            readings = by_line;
        }
    }
    let header = match by_names(&readings) {
        Some(Ok(row)) if row.known > 1 || row.is_all_known() || !evidence.is_draft => Some(row),
        Some(Err(doubt)) if !evidence.is_draft => return Err(doubt),
        _ => by_shape(&readings),
    };
    let Some((line, delimiter)) = header.map(|row| (row.line, row.delimiter)) else {
        return Ok(delimiters[0]);
    };
    if options.header_row.is_none() {
        file.skip_to_line(line)?;
    }
    Ok(delimiter)
}

/// Writes the header's line into `options`, unless they name another.
pub fn record_header_row(sheet: &Sheet, options: &mut Options) -> Result<(), ReadError> {
    if let Some(given) = options.header_row.map(u64::from).filter(|&line| line != sheet.header_line) {
        return Err(no_header_on(given));
    }
    if !sheet.has_given_names {
        options.header_row = sheet.header_line.try_into().ok();
    }
    Ok(())
}

fn ambiguous_header(first: u64, second: u64) -> ReadError {
    let message = format!(
        "The header could be on line {first} or on line {second}. Say which with header_row={first} or \
         header_row={second}."
    );
    Notice::new(Code::AmbiguousHeader, message).offer("header_row", [first, second]).into()
}

fn ambiguous_delimiter(both: [u8; 2]) -> ReadError {
    let [one, other] = both.map(|delimiter| match delimiter {
        b',' => "comma",
        b';' => "semicolon",
        b'\t' => "tab",
        _ => "bar",
    });
    let message = format!(
        "The rows have a field for each of field_names, whether a {one} or a {other} parts them. Say which with \
         delimiter={one} or delimiter={other}."
    );
    Notice::new(Code::InvalidOption, message).offer("delimiter", [one, other]).into()
}

fn no_header_on(line: u64) -> ReadError {
    let message = format!(
        "There is no header on line {line}: it is empty, or past the end of the file. \
         Correct header_row, which counts every line from 1."
    );
    Notice::new(Code::MissingHeader, message).ask_for("header_row").into()
}

/// Excel's `sep=;`, which a spreadsheet that does not know it saves again quoted or padded.
fn hint(text: &str) -> Option<u8> {
    let line = text.split(['\n', '\r']).next()?;
    let (word, rest) = line.strip_prefix('"').unwrap_or(line).as_bytes().split_at_checked(4)?;
    let (&delimiter, padding) = rest.split_first()?;
    let is_padding = padding.iter().all(|byte| b"\" ,;\t|".contains(byte));
    (word.eq_ignore_ascii_case(b"sep=") && is_padding && model::options::can_delimit(delimiter))
        .then_some(delimiter)
}

/// A row that is not blank, under one delimiter.
struct Row<'a> {
    text: &'a str,
    line: u64,
    delimiter: u8,
    width: usize,
    /// Its fields that are not empty.
    filled: usize,
    /// How many different known names it holds.
    known: usize,
    unknown: usize,
}

impl<'a> Row<'a> {
    fn new<D: Dialect>(text: &'a str, line: u64, delimiter: u8, evidence: Evidence<'_>) -> Self {
        let mut row = Self { text, line, delimiter, width: 0, filled: 0, known: 0, unknown: 0 };
        let (mut unquoter, mut known) = (Unquoter::<D>::new(), std::collections::HashSet::new());
        for field in syntax::fields(text, delimiter) {
            row.width += 1;
            match unquoter.name(field) {
                "" => continue,
                name if (evidence.is_known)(name) => _ = known.insert(name.to_owned()),
                _ => row.unknown += 1,
            }
            row.filled += 1;
        }
        Self { known: known.len(), ..row }
    }

    fn is_all_known(&self) -> bool {
        self.unknown == 0
    }

    /// Whether it would pass for a header, whatever else the file holds.
    fn is_convincing(&self) -> bool {
        self.known > 1 && self.is_all_known()
    }
}

type RowLength = fn(&str, u8) -> usize;

fn rows<'a, D: Dialect>(
    mut rest: &'a str,
    mut line: u64,
    delimiter: u8,
    length: RowLength,
    evidence: Evidence<'_>,
) -> impl Iterator<Item = Row<'a>> {
    std::iter::from_fn(move || {
        loop {
            let gap = rest.bytes().take_while(|&byte| is_break(byte)).count();
            line += line_breaks(&rest.as_bytes()[..gap]);
            rest = Some(&rest[gap..]).filter(|rest| !rest.is_empty())?;
            let (text, after) = rest.split_at(length(rest, delimiter));
            let row = Row::new::<D>(text, line, delimiter, evidence);
            (rest, line) = (after, line + line_breaks(text.as_bytes()));
            // Each open quote costs a search for its end, so it counts towards the rows searched.
            if row.filled > 0 || text.matches('"').count() % 2 == 1 {
                return Some(row);
            }
        }
    })
}

/// A row spans lines only inside quotes that close properly, so a title's lone quote hides no header.
fn row_length(text: &str, delimiter: u8) -> usize {
    let is_closed = |field: &str| {
        let inner = field.strip_prefix('"').and_then(|opened| opened.strip_suffix('"'));
        !field.contains(['\n', '\r']) || inner.is_some_and(|inner| !inner.replace("\"\"", "").contains('"'))
    };
    syntax::row(text.as_bytes(), delimiter)
        .filter(|row| row.breaks == 0 || syntax::fields(&text[..row.length], delimiter).all(is_closed))
        .map_or_else(|| line_length(text, delimiter), |row| row.length)
}

fn line_length(text: &str, _delimiter: u8) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

/// The first row with the most known names, unless taking it could drop records or import a header.
fn by_names<'r, 'a>(readings: &'r [Vec<Row<'a>>]) -> Option<Result<&'r Row<'a>, ReadError>> {
    let all = || readings.iter().flatten().filter(|row| row.known > 0);
    let best = all().min_by_key(|row| (Reverse(row.known), row.line, row.unknown))?;
    let above: Vec<_> =
        readings.iter().flatten().filter(|r| r.delimiter == best.delimiter && r.line < best.line).collect();
    let is_weak = best.known == 1;
    let earlier = above.iter().copied().find(|row| {
        row.is_convincing()
            || is_weak && (above.len() > TITLE_ROWS || !best.is_all_known() && row.filled >= best.filled)
    });
    // Under another delimiter, a line of the records may seem to hold a name.
    let later = all().find(|row| {
        !best.is_convincing()
            && (row.line > best.line && row.known == best.known && row.text != best.text)
            && (row.delimiter == best.delimiter || best.width == 1)
    });
    Some(match (earlier, later) {
        (Some(row), _) => Err(ambiguous_header(row.line, best.line)),
        (None, Some(row)) => Err(ambiguous_header(best.line, row.line)),
        (None, None) => Ok(best),
    })
}

/// With no names to go by: the first well-filled row of the commonest width, or else the first row.
fn by_shape<'r, 'a>(readings: &'r [Vec<Row<'a>>]) -> Option<&'r Row<'a>> {
    let tabular = readings.iter().flat_map(|rows| {
        let filled = rows.iter().enumerate().filter(|(_, row)| row.filled > 1 && 2 * row.filled > row.width);
        filled.map(move |(place, row)| {
            let is_alike = |other: &&Row<'_>| other.width == row.width;
            let leads = rows.get(place + 1).filter(is_alike).is_some();
            ((rows.iter().filter(is_alike).count(), leads), row)
        })
    });
    let best = tabular.min_by_key(|(likeness, row)| (Reverse(*likeness), row.line, Reverse(row.width)));
    best.map(|(_, row)| row).or_else(|| readings.first()?.first())
}

/// The delimiter that gives the most rows as many fields as there are names.
fn by_width(readings: &[Vec<Row<'_>>], names: usize, options: &Options) -> Result<u8, ReadError> {
    let takes_short = options.short_rows == Some(ShortRows::Absent);
    let score = |rows: &[Row<'_>]| {
        let has_spare =
            |row: &Row<'_>| row.width == names + 1 && row.text.ends_with(char::from(row.delimiter));
        let whole = rows.iter().filter(|row| row.width == names || has_spare(row)).count();
        (whole, rows.iter().filter(|row| takes_short && (2..names).contains(&row.width)).count())
    };
    let firsts = || readings.iter().filter_map(|rows| Some((score(rows), rows.first()?)));
    let Some((best, row)) = firsts().min_by_key(|(score, _)| Reverse(*score)) else {
        return Ok(DELIMITERS[0]);
    };
    if best > (0, 0) {
        let is_rival = |(score, other): &(_, &Row<'_>)| *score == best && other.delimiter != row.delimiter;
        return match firsts().find(is_rival).filter(|_| names > 1) {
            Some((_, other)) => Err(ambiguous_delimiter([row.delimiter, other.delimiter])),
            None => Ok(row.delimiter),
        };
    }
    let message = format!(
        "field_names has {names} names, but line {} has {} fields. Give a name for each field, or an empty one \
         to drop it. If the fields are parted in another way, give delimiter.",
        row.line,
        firsts().map(|(_, row)| row.width).max().unwrap_or(row.width)
    );
    let notice = Notice::new(Code::InvalidOption, message).ask_for("field_names");
    Err(notice.offer("delimiter", suggested("delimiter")).into())
}
