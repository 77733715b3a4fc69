//! What the table should hold.

use std::collections::BTreeMap;

use super::rules::{Record, Rules, Update, Value};

pub const ALL_ROWS: &str = "select code, nth, a, b, share, version, gone is not null, touched > '2001-01-01'
    from items order by lower(code), nth";

type Key = (String, usize);

struct Row {
    code: &'static str,
    values: [Option<String>; 4],
    is_marked: bool,
    is_touched: bool,
}

#[derive(Default)]
pub struct Table(BTreeMap<Key, Row>);

#[derive(Default)]
pub struct Outcome {
    pub counts: BTreeMap<&'static str, u64>,
    pub rejected_lines: Vec<u64>,
    pub deleted: u64,
}

impl Table {
    pub fn import(&mut self, rules: &Rules, mode: &str, records: &[Record]) -> Outcome {
        self.0.values_mut().for_each(|row| row.is_touched = false);
        let (mut keys, mut winners) = (Vec::new(), BTreeMap::<Key, usize>::new());
        for (place, record) in records.iter().enumerate() {
            let code = record.code.to_lowercase();
            let earlier = winners.keys().filter(|(other, _)| rules.occurrence && *other == code).count();
            keys.push((code, earlier + 1));
            if !rules.skips(record) {
                let winner = winners.entry(keys[place].clone()).or_insert(place);
                if !rules.newer || record.version() >= records[*winner].version() {
                    *winner = place;
                }
            }
        }
        let mut outcome = Outcome::default();
        for (place, (record, key)) in records.iter().zip(keys).enumerate() {
            let fate = match rules.values(record) {
                _ if rules.skips(record) => "skipped",
                None => "rejected",
                Some(_) if winners[&key] != place => "superseded",
                Some(values) => self.write(rules, mode, key, record, values),
            };
            *outcome.counts.entry(fate).or_default() += 1;
            outcome.rejected_lines.extend((fate == "rejected").then_some(place as u64 + 2));
        }
        self.0.retain(|key, row| {
            let goes = mode == "mirror" && !winners.contains_key(key) && !row.is_marked;
            outcome.deleted += u64::from(goes);
            (row.is_marked, row.is_touched) = (row.is_marked || goes, row.is_touched || goes);
            !goes || rules.soft_delete
        });
        outcome
    }

    fn write(
        &mut self,
        rules: &Rules,
        mode: &str,
        key: Key,
        record: &Record,
        values: [Value; 4],
    ) -> &'static str {
        let Some(row) = self.0.get_mut(&key) else {
            if mode == "update" {
                return "skipped";
            }
            let values = values.map(|(Value::Absent(value) | Value::Given(value))| value);
            self.0.insert(key, Row { code: record.code, values, is_marked: false, is_touched: true });
            return "inserted";
        };
        let stored_version = row.values[3].as_ref().map(|version| version.parse().unwrap());
        if rules.newer && record.version() < stored_version || mode == "insert" && !row.is_marked {
            return "skipped";
        }
        let before = row.values.clone();
        for (n, (stored, value)) in row.values.iter_mut().zip(values).enumerate() {
            match (value, rules.texts.get(n).map_or(Update::Always, |rule| rule.update)) {
                (Value::Given(value), Update::Always) => *stored = value,
                (Value::Given(value), Update::IfNull) if stored.is_none() => *stored = value,
                _ => {}
            }
        }
        row.is_touched = std::mem::take(&mut row.is_marked) || row.values != before;
        if row.is_touched { "updated" } else { "unchanged" }
    }

    /// As `ALL_ROWS` prints them.
    pub fn rows(&self) -> Vec<String> {
        let flag = |is_set| if is_set { 't' } else { 'f' };
        let line = |((_, nth), row): (&Key, &Row)| {
            let values = row.values.each_ref().map(|value| value.as_deref().unwrap_or("NULL")).join("|");
            format!("{}|{nth}|{values}|{}|{}", row.code, flag(row.is_marked), flag(row.is_touched))
        };
        self.0.iter().map(line).collect()
    }
}
