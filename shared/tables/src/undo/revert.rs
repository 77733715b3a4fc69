//! The statement that takes a step back. It writes only the rows that it finds as the import left them.

use std::collections::BTreeMap;

use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::journal::{Action, Part, Values};
use sqlx::PgConnection;

use super::rows::Rows;
use crate::journal::{Given, Side, changed, is_same, journaled, picked};
use crate::range::{Range, needs_order};
use crate::sql::{self, Statement, Wire, join, qualified, quote, stored};

/// What the statement did with one part.
pub struct Reverted {
    /// The part's rows that it wrote. For rows that come back, only their number is sure.
    pub rows: Vec<usize>,
    /// For the undo's own journal.
    pub part: Part,
    /// Those of `rows` in which a trigger kept these columns from their old values.
    pub rewritten: Vec<(usize, Vec<usize>)>,
}

/// The columns that a write reports, as the journal does not tell what they held before it, or hold after it.
#[derive(Default)]
struct Asked {
    before: Vec<usize>,
    after: Vec<usize>,
}

/// In one statement, as rows that refer to each other can only come and go together.
///
/// None if what it reports takes more than `room` bytes. The caller must then roll back.
pub async fn revert(
    connection: &mut PgConnection,
    step: &[Rows<'_>],
    room: usize,
) -> sqlx::Result<Option<Vec<Reverted>>> {
    let (mut statement, asked) = (Statement::default(), Vec::from_iter(step.iter().map(asked)));
    let sql = if let [only] = step {
        let range = range(only, &asked[0]);
        if range.is_some() {
            Range::prepare(connection).await?;
        }
        write(only, &asked[0], range, &mut statement)
    } else {
        together(step, &asked, &mut statement)
    };
    let Some(columns) = statement.columns(connection, sql, room).await? else { return Ok(None) };
    let mut columns = columns.into_iter();
    let mut reverted = Vec::new();
    for (rows, asked) in step.iter().zip(&asked) {
        let numbers = columns.next().unwrap_or_default();
        let own = Vec::from_iter((0..numbers.len()).filter(|&at| numbers.get(at) != Cell::Null));
        let mut read = |asked: &[usize]| {
            Vec::from_iter(asked.iter().map(|&c| (c, picked(&columns.next().unwrap_or_default(), &own))))
        };
        let (before, after) = (read(&asked.before), read(&asked.after));
        let written: Vec<_> = match rows.part.action {
            Action::Delete => rows.picks.iter().copied().take(own.len()).collect(),
            _ => sql::places(&numbers).into_iter().map(|n| rows.picks[n]).collect(),
        };
        let rewritten = rewritten(rows, &written, &after);
        reverted.push(Reverted { part: inverse(rows, &written, before, after), rows: written, rewritten });
    }
    Ok(Some(reverted))
}

fn asked(rows: &Rows<'_>) -> Asked {
    let (part, has_trigger) = (rows.part, rows.surroundings.access.has_before_trigger);
    let is_sure = |values: &Values| values.incidental.is_empty() && !rows.column(values).generated;
    let columns = |test: &dyn Fn(Option<&Values>) -> bool| {
        Vec::from_iter(rows.shape.row().into_iter().filter(|&column| test(part.values(column))))
    };
    match part.action {
        Action::Insert => {
            let is_known = |values: &Values| {
                is_sure(values) && rows.picks.iter().all(|&row| values.new.get(row) != Cell::Absent)
            };
            Asked { before: columns(&|values| !values.is_some_and(is_known)), after: Vec::new() }
        }
        Action::Delete => Asked { before: Vec::new(), after: columns(&|_| has_trigger) },
        Action::Update | Action::Mark | Action::Keep => {
            let unsure = columns(&|values| has_trigger || values.is_some_and(|values| !is_sure(values)));
            Asked { before: unsure.clone(), after: unsure }
        }
    }
}

fn range(rows: &Rows<'_>, asked: &Asked) -> Option<Range> {
    let (table, keys) = (&rows.shape.table, |column| Some(&rows.part.values(column)?.new));
    let is_open = match rows.part.action {
        Action::Insert => !rows.surroundings.access.has_before_trigger,
        Action::Update | Action::Mark => asked.before.is_empty() && !needs_order(table),
        Action::Delete | Action::Keep => false,
    };
    Range::of(table, Some(rows.shape.identity_index()).filter(|_| is_open)?, keys, &rows.picks)
}

/// It returns each row's place in the picks, and then what is asked.
fn write(rows: &Rows<'_>, asked: &Asked, range: Option<Range>, statement: &mut Statement) -> String {
    let (mut given, table) = (rows.given(statement), &rows.shape.table);
    let (name, columns) = (qualified(&table.name), &table.columns);
    let of_t = |asked: &[usize]| {
        asked.iter().map(|&column| format!(", {}", journaled(&columns[column]))).collect::<String>()
    };
    let writable = rows.part.columns.iter().filter(|values| !rows.column(values).generated);
    if rows.part.action == Action::Delete {
        let (names, values): (Vec<_>, Vec<_>) =
            writable.map(|values| (quote(&rows.column(values).name), given.value(values.column))).unzip();
        return format!(
            "INSERT INTO {name} AS t ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM {} RETURNING 0{}",
            names.join(", "),
            values.join(", "),
            given.relation.unnumbered(),
            of_t(&asked.after)
        );
    }
    let differences = rows.differences(&mut given).into_iter().map(|(_, differs)| differs);
    let is_as_left = format!("({}) IS FALSE", join(differences, " OR ", "false"));
    let (command, kept, returned) = match rows.part.action {
        Action::Insert => (format!("DELETE FROM {name} t USING"), &[][..], of_t(&asked.before)),
        _ => {
            let assignments =
                join(writable.filter_map(|values| assignment(rows, values, &mut given)), ", ", "");
            let before: String = asked.before.iter().map(|column| format!(", f.old{column}")).collect();
            (
                format!("UPDATE {name} t SET {assignments} FROM"),
                &asked.before[..],
                before + &of_t(&asked.after),
            )
        }
    };
    let kept: String =
        kept.iter().map(|&column| format!(", {} AS old{column}", journaled(&columns[column]))).collect();
    let (found, is_meant) = match range {
        Some(range) => (String::new(), range.condition(table, &given.value(range.column))),
        None => {
            let selected = format!("t.tableoid AS partition, t.ctid AS tid, t.xmin AS version{kept}");
            let found = format!("CROSS JOIN LATERAL (SELECT {selected} {}) f", given.stored_row());
            (found, given.is_at(["f.partition", "f.tid", "f.version"]))
        }
    };
    format!(
        "{command} {} {found} WHERE {is_meant} AND {is_as_left} RETURNING i.n{returned}",
        given.relation.numbered()
    )
}

/// An incidental cell gets its old value back too, unless it has changed since.
fn assignment(rows: &Rows<'_>, values: &Values, given: &mut Given<'_>) -> Option<String> {
    let (column, was_changed) =
        (rows.column(values), given.presence("old", values.column, |row| values.is_changed(row)));
    let restored = || {
        let old = given.other("old", values.column, &values.old);
        if values.incidental.is_empty() {
            return old;
        }
        format!("CASE WHEN {} THEN {} ELSE {old} END", rows.differs(given, values), stored(column))
    };
    Some(format!("{} = {}", quote(&column.name), was_changed.choose(restored, &stored(column))?))
}

/// Each write's answer is in columns of its own, which are NULL in the others' rows.
fn together(step: &[Rows<'_>], asked: &[Asked], statement: &mut Statement) -> String {
    let nulls = |(rows, asked): (&Rows<'_>, &Asked)| {
        let wire = |&column: &usize| Wire::of(&rows.shape.table.columns[column].value_type).name;
        let wires = ["int4"].into_iter().chain(asked.before.iter().chain(&asked.after).map(wire));
        join(wires.map(|wire| format!("NULL::{wire}")), ", ", "")
    };
    let nulls: Vec<_> = step.iter().zip(asked).map(nulls).collect();
    let select = |own: usize| {
        let items = nulls
            .iter()
            .enumerate()
            .map(|(n, nulls)| if n == own { "s.*".to_owned() } else { nulls.clone() });
        format!("SELECT {} FROM s{own} s", join(items, ", ", ""))
    };
    let writes =
        (0..step.len()).map(|n| format!("s{n} AS ({})", write(&step[n], &asked[n], None, statement)));
    format!("WITH {} {}", join(writes, ", ", ""), join((0..step.len()).map(select), " UNION ALL ", ""))
}

/// A trigger may stamp a time. In a row that comes back it may set any column but a label, as in a new row.
fn rewritten(rows: &Rows<'_>, written: &[usize], after: &[(usize, Cells)]) -> Vec<(usize, Vec<usize>)> {
    let (part, labels) = (rows.part, rows.shape.labels());
    let counts = |values: &&Values| {
        let column = rows.column(values);
        let is_time =
            matches!(column.value_type.kind, Kind::Date | Kind::Timestamp(_) | Kind::TimestampTz(_));
        labels.contains(&values.column) || part.action != Action::Delete && !(column.generated || is_time)
    };
    let mut rewritten = BTreeMap::<_, Vec<_>>::new();
    for (column, cells) in after.iter().filter(|_| written.len() == rows.picks.len()) {
        let Some(values) = part.values(*column).filter(counts) else { continue };
        let kind = &rows.column(values).value_type.kind;
        for (at, &row) in written.iter().enumerate() {
            let old = values.before(row);
            if old != Cell::Absent && !values.is_incidental(row) && !is_same(old, cells.get(at), kind) {
                rewritten.entry(row).or_default().push(*column);
            }
        }
    }
    rewritten.into_iter().collect()
}

/// What taking these rows back has done. `before` and `after` go by `written`.
fn inverse(
    rows: &Rows<'_>,
    written: &[usize],
    before: Vec<(usize, Cells)>,
    after: Vec<(usize, Cells)>,
) -> Part {
    fn find(reported: &[(usize, Cells)], column: usize) -> Option<&Cells> {
        reported.iter().find(|(own, _)| *own == column).map(|(_, cells)| cells)
    }
    let (part, labels, in_turn) = (rows.part, rows.shape.labels(), Vec::from_iter(0..written.len()));
    let values = |column: usize| {
        let (own, before, after) = (part.values(column), find(&before, column), find(&after, column));
        let whole = |reported: Option<&Cells>, cells: Option<&Cells>| {
            reported.cloned().or_else(|| Some(picked(cells?, written)))
        };
        Some(match part.action {
            Action::Insert => {
                Values { column, old: whole(before, own.map(|own| &own.new))?, ..Values::default() }
            }
            Action::Delete => {
                Values { column, new: whole(after, own.map(|own| &own.old))?, ..Values::default() }
            }
            Action::Update | Action::Mark | Action::Keep => {
                let (before, after) = match before.zip(after) {
                    Some((before, after)) => (Side(before, &in_turn), Side(after, &in_turn)),
                    None => (Side(&own?.new, written), Side(&own?.old, written)),
                };
                let kind = &rows.shape.table.columns[column].value_type.kind;
                let values = changed(column, kind, labels.contains(&column), before, after);

                let values = values.incidental_where(|at| !own.is_some_and(|own| own.is_meant(written[at])));
                Some(values).filter(|values| !values.new.is_empty())?
            }
        })
    };
    let action = match part.action {
        Action::Insert => Action::Delete,
        Action::Delete => Action::Insert,
        Action::Update | Action::Mark => Action::Update,
        Action::Keep => Action::Keep,
    };
    let records = written.iter().map(|&row| part.records[row]).collect();
    Part {
        shape: part.shape,
        action,
        records,
        columns: rows.shape.row().into_iter().filter_map(values).collect(),
    }
}

/// For the undo's own journal, of roots that it has only proved.
pub fn kept(rows: &Rows<'_>, proved: &[usize]) -> Part {
    inverse(rows, proved, Vec::new(), Vec::new())
}
