//! The SQL that finds names.

use std::collections::BTreeMap;

use model::cells::{Cell, Cells};
use model::plan::Lookup;

use super::parts::{ignores_case, unpack};
use crate::sql::{Statement, Wire, all_of, compare, join, qualified, quote, typed};

/// Distinct names that have the same parts NULL. Each group is a join of its own, because `IS NOT DISTINCT FROM` can
/// use no index.
pub struct Group<'a> {
    lookup: &'a Lookup,
    /// For the FROM clause. `i.n` is the place among all the names.
    pub relation: String,
    /// Each part's value as SQL, unless it is NULL.
    pub values: Vec<Option<String>>,
}

impl Group<'_> {
    /// A part's value or column, as the lookup compares it.
    pub fn folded(&self, part: usize, sql: &str) -> String {
        if ignores_case(self.lookup, self.lookup.parts()[part].1) {
            format!("lower({sql})")
        } else {
            sql.to_owned()
        }
    }

    /// That these columns, one for each part, hold the name `i`.
    fn is_held_by(&self, columns: &[String]) -> String {
        let parts = self.lookup.parts().into_iter().zip(&self.values).zip(columns).enumerate();
        all_of(parts.map(|(part, (((_, value_type), value), column))| match value {
            None => format!("{column} IS NULL"),
            Some(value) if ignores_case(self.lookup, value_type) => {
                format!("{} = {}", self.folded(part, column), self.folded(part, value))
            }
            Some(value) => compare(column, "=", value, value_type),
        }))
    }
}

/// Some distinct names, as a statement's parameters.
pub struct Asked<'a> {
    lookup: &'a Lookup,
    pub groups: Vec<Group<'a>>,
}

impl<'a> Asked<'a> {
    pub fn new(lookup: &'a Lookup, names: &[&[u8]], statement: &mut Statement) -> Self {
        let parts = lookup.parts();
        let mut columns = vec![Cells::default(); parts.len()];
        let mut alike = BTreeMap::<Vec<bool>, Vec<usize>>::new();
        for (n, name) in names.iter().enumerate() {
            let name = unpack(lookup, name);
            columns.iter_mut().enumerate().for_each(|(part, cells)| cells.push(name.get(part)));
            alike.entry(name.iter().map(|part| part != Cell::Null).collect()).or_default().push(n);
        }
        let group = |(given, rows): (Vec<bool>, Vec<usize>)| {
            let places = statement.bind(rows.iter().map(|&n| n as i32).collect::<Vec<_>>());
            let (mut arrays, mut values) = (format!("unnest({places}) AS n"), vec![None; parts.len()]);
            for (part, (_, value_type)) in parts.iter().enumerate().filter(|(part, _)| given[*part]) {
                let array = statement.array(Wire::of(value_type), &columns[part], &rows);
                arrays += &format!(", unnest({array}) AS p{part}");
                values[part] = Some(typed(&format!("i.p{part}"), value_type));
            }
            Group { lookup, relation: format!("(SELECT {arrays}) i"), values }
        };
        Self { lookup, groups: alike.into_iter().map(group).collect() }
    }

    /// Each distinct pair of a name's place `n` and the `id` of a row of `from` whose columns hold that name.
    pub fn pairs(&self, id: &str, from: &str, columns: &[String], condition: &str) -> String {
        let select = |group: &Group<'_>| {
            let (names, same) = (&group.relation, group.is_held_by(columns));
            format!("SELECT DISTINCT i.n, {id} AS id FROM {names} JOIN {from} ON {same} AND {condition}")
        };
        join(self.groups.iter().map(select), " UNION ALL ", "")
    }

    /// The pairs for the rows `t` that pass a condition, found directly or by a synonym.
    pub fn stored_pairs(&self, wire: Wire, condition: &str) -> String {
        let source = &self.lookup.source;
        let (table, id) = (qualified(&source.table), format!("t.{}", quote(&source.id_column)));
        let columns: Vec<_> =
            self.lookup.parts().iter().map(|(name, _)| format!("t.{}", quote(name))).collect();
        let direct = self.pairs(&format!("{id}::{}", wire.name), &format!("{table} t"), &columns, condition);
        let Some(synonyms) = &self.lookup.synonyms else { return direct };
        let theirs = format!("s.{}", quote(&synonyms.id_column));
        let indirect = self.pairs(
            &format!("{theirs}::{}", wire.name),
            &format!("{} s", qualified(&synonyms.table)),
            &[format!("s.{}", quote(&synonyms.name_column))],
            &format!("EXISTS (SELECT FROM {table} t WHERE {id} = {theirs} AND {condition})"),
        );
        format!("{direct} UNION {indirect}")
    }
}

/// The lookup's `where`, over those of its columns for which `value` gives SQL.
pub fn in_scope(
    lookup: &Lookup,
    statement: &mut Statement,
    value: impl Fn(&str) -> Option<String>,
) -> String {
    let constants = lookup.scope.iter().filter_map(|constant| {
        let value = value(&constant.column)?;
        Some(compare(
            &value,
            "=",
            &statement.constant(&constant.text, &constant.value_type),
            &constant.value_type,
        ))
    });
    let nulls = lookup.null_tests.iter().filter_map(|test| {
        Some(format!("{} IS {}NULL", value(&test.column)?, if test.is_null { "" } else { "NOT " }))
    });
    all_of(constants.chain(nulls))
}
