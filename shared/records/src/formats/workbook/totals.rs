//! The totals rows that a workbook's tables declare. calamine tells of them only after loading a sheet whole.

use std::collections::{BTreeSet, HashMap};
use std::io::BufReader;

use calamine::Dimensions;
use model::Notice;
use quick_xml::XmlVersion;
use quick_xml::events::Event;

use super::archive::{Archive, damaged};
use super::package;

/// Parts are known by their file names.
#[derive(Default)]
pub struct Totals {
    /// The part of each sheet, by the sheet's name.
    sheets: HashMap<String, String>,
    /// The tables in each sheet's part.
    tables: HashMap<String, BTreeSet<String>>,
    /// The table in each part.
    cells: HashMap<String, Table>,
}

struct Table {
    range: Dimensions,
    /// In its last row. A spreadsheet makes only one such row.
    has_totals: bool,
}

impl Totals {
    /// The archive has been inspected.
    pub fn find(archive: &mut Archive<'_>) -> Result<Self, Notice> {
        let names = package::names(archive);
        let parts = |folder: &'static str, ending: &'static str| {
            let is_such = move |name: &str| {
                name.contains(folder) && name.ends_with(ending) && !name.contains("/media/")
            };
            names.iter().enumerate().filter(move |(_, name)| is_such(name))
        };
        let mut totals = Self::default();
        for (index, name) in parts("/tables/", ".xml") {
            each(archive, index, "table", ["ref", "totalsRowCount"], |[range, count]| {
                totals.cells.extend(table(&range, &count).map(|table| (file_name(name), table)));
            })?;
        }
        if totals.cells.values().any(|table| table.has_totals) {
            for (index, name) in parts("/worksheets/_rels/", ".rels") {
                let tables = totals.tables.entry(file_name(name.trim_end_matches(".rels"))).or_default();
                each(archive, index, "Relationship", ["Target"], |[target]| {
                    tables.extend(Some(file_name(&target)).filter(|table| totals.cells.contains_key(table)));
                })?;
            }
            let mut targets = HashMap::new();
            for (index, _) in parts("_rels/", "/workbook.xml.rels") {
                each(archive, index, "Relationship", ["Id", "Target"], |[id, target]| {
                    targets.insert(id, file_name(&target));
                })?;
            }
            for (index, _) in parts("", "/workbook.xml") {
                each(archive, index, "sheet", ["name", "id"], |[name, id]| {
                    totals.sheets.extend(targets.remove(&id).map(|part| (name, part)));
                })?;
            }
        }
        Ok(totals)
    }

    /// The cells to pass over, by their rows. The totals of a table in the imported `columns` take their whole
    /// row, unless another table in those columns has a record there.
    pub fn of(&self, sheet: &str, columns: &BTreeSet<usize>) -> Vec<Dimensions> {
        let names = self.sheets.get(sheet).and_then(|part| self.tables.get(part)).into_iter().flatten();
        let tables = names.filter_map(|name| self.cells.get(name));
        let imported = tables.clone().filter(|Table { range, .. }| {
            columns.range(range.start.1 as usize..).next().is_some_and(|&first| first <= range.end.1 as usize)
        });
        let mut full_rows: BTreeSet<_> =
            imported.clone().filter(|table| table.has_totals).map(|table| table.range.end.0).collect();
        for Table { range, has_totals } in imported {
            let is_record = |row: &u32| *row < range.end.0 || (*row == range.end.0 && !has_totals);
            while let Some(row) = full_rows.range(range.start.0..).next().copied().filter(is_record) {
                full_rows.remove(&row);
            }
        }
        let totals = |Table { range, .. }: &Table| match range.end.0 {
            row if full_rows.contains(&row) => Dimensions { start: (row, 0), end: (row, u32::MAX) },
            row => Dimensions { start: (row, range.start.1), end: range.end },
        };
        let mut cells: Vec<_> = tables.filter(|table| table.has_totals).map(totals).collect();
        cells.sort_by_key(|cells| cells.start);
        cells
    }
}

fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase()
}

/// From a range such as `A1:B4`, and a count of totals rows.
fn table(range: &str, count: &str) -> Option<Table> {
    let place = |address: &str| {
        let address = address.replace('$', "").to_ascii_uppercase();
        let (letters, row) = address.split_at(address.find(|c: char| !c.is_ascii_uppercase())?);
        let column =
            letters.bytes().try_fold(0u32, |n, c| n.checked_mul(26)?.checked_add(u32::from(c - b'A') + 1))?;
        Some((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
    };
    let (start, end) = range.split_once(':')?;
    let range = Dimensions { start: place(start)?, end: place(end)? };
    Some(Table { range, has_totals: count.parse::<u32>().is_ok_and(|count| count > 0) })
}

/// Gives these attributes of each such element in a part. One that is missing is empty.
fn each<const N: usize>(
    archive: &mut Archive<'_>,
    index: usize,
    element: &str,
    attributes: [&str; N],
    mut visit: impl FnMut([String; N]),
) -> Result<(), Notice> {
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(archive.by_index(index).map_err(damaged)?));
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == element => {
                visit(attributes.map(|name| {
                    let mut all = tag.attributes();
                    let found =
                        all.with_checks(false).flatten().find(|one| one.key.local_name().as_ref() == name);
                    let value = found.and_then(|one| one.normalized_value(XmlVersion::Implicit1_0).ok());
                    value.unwrap_or_default().into_owned()
                }));
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
