//! All that the tables hold at one moment.

use std::collections::{BTreeMap, BTreeSet};

use longshore_tests::{Session, Stack};
use serde_json::value::RawValue;

/// Each column's value as JSON, with every digit.
pub type Cells = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Row {
    pub cells: Cells,
    /// The columns that hold NULL, which JSON cannot tell from its own `null`.
    pub nulls: BTreeSet<String>,
    /// As PostgreSQL prints it.
    text: String,
}

#[derive(Clone)]
pub struct Table {
    pub primary_key: Vec<String>,
    /// By `Table::identity`.
    pub rows: BTreeMap<String, Row>,
}

/// By name, without the schema.
#[derive(Clone)]
pub struct Tables(pub BTreeMap<String, Table>);

pub struct Reader {
    session: Session,
    /// Each table's name, primary key and columns.
    catalog: Vec<(String, Vec<String>, Vec<String>)>,
}

impl Reader {
    pub fn new(stack: &Stack) -> Self {
        let tables = stack.rows(
            "select relname, string_agg(attname, ',') filter (where attnum = any(indkey)),
                 string_agg(attname, ',' order by attnum)
             from pg_class c join pg_index on indrelid = c.oid and indisprimary join pg_attribute on attrelid = c.oid
             where relnamespace = 'public'::regnamespace and not relispartition and attnum > 0 group by 1",
        );
        let names = |list: &str| list.split(',').map(str::to_owned).collect();
        let catalog = tables.iter().map(|line| line.split('|').collect::<Vec<_>>());
        let catalog = catalog.map(|table| (table[0].to_owned(), names(table[1]), names(table[2]))).collect();
        Self { session: stack.session(), catalog }
    }

    pub fn read(&mut self) -> Tables {
        let mut tables = BTreeMap::new();
        for (name, primary_key, columns) in &self.catalog {
            let mut table = Table { primary_key: primary_key.clone(), rows: BTreeMap::new() };
            for row in self.session.sql(&format!("select row_to_json(t), t::text, t.* from {name} t")) {
                let nulls = columns.iter().zip(&row[2..]).filter(|(_, value)| value.is_none());
                let row = Row {
                    cells: cells(row[0].as_ref().unwrap()),
                    nulls: nulls.map(|(column, _)| column.clone()).collect(),
                    text: row[1].clone().unwrap(),
                };
                table.rows.insert(table.identity(&row.cells), row);
            }
            tables.insert(name.clone(), table);
        }
        Tables(tables)
    }

    #[track_caller]
    pub fn assert_as(&mut self, expected: &Tables, when: &str) {
        let (found, expected) = (self.read().lines(), expected.lines());
        let extra = found.difference(&expected).map(|line| format!("\n+ {line}"));
        let missing = expected.difference(&found).map(|line| format!("\n- {line}"));
        assert!(found == expected, "the tables differ {when}:{}", missing.chain(extra).collect::<String>());
    }
}

impl Row {
    pub fn of(cells: Cells) -> Self {
        Self { cells, ..Self::default() }
    }
}

impl Table {
    pub fn identity(&self, cells: &Cells) -> String {
        let value = |column| cells.get(column).unwrap_or_else(|| panic!("no {column} in {cells:?}")).as_str();
        self.primary_key.iter().map(value).collect::<Vec<_>>().join("/")
    }
}

impl Tables {
    fn lines(&self) -> BTreeSet<String> {
        let rows = self.0.iter().flat_map(|(name, table)| table.rows.values().map(move |row| (name, row)));
        rows.map(|(name, row)| format!("{name} {}", row.text)).collect()
    }
}

/// An object's members, each as it is spelt. `null` has none.
pub fn cells(object: &str) -> Cells {
    let members: Option<BTreeMap<String, &RawValue>> = serde_json::from_str(object).unwrap();
    members.into_iter().flatten().map(|(name, value)| (name, value.get().to_owned())).collect()
}
