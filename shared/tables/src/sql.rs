//! Building statements: names are quoted here, and values only ever travel as parameters.

use futures::TryStreamExt;
use model::catalog::{Column, Kind, ValueType};
use model::cells::{Cell, Cells};
pub use postgres::{qualified, quote};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgArguments, PgRow, PgTypeInfo};
use sqlx::query::Query;
use sqlx::{Arguments, AssertSqlSafe, Encode, PgConnection, Postgres, Row, Type};
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

/// An expression without the quotes, brackets and casts to text that the catalog adds, to compare it with another.
pub fn bare(sql: &str) -> String {
    sql.replace("::text", "").replace(['"', '(', ')'], "")
}

/// A column of the stored row `t`.
pub fn stored(column: &Column) -> String {
    format!("t.{}", quote(&column.name))
}

/// The parts joined, or `empty` if there are none.
pub fn join(parts: impl IntoIterator<Item = String>, between: &str, empty: &str) -> String {
    let parts: Vec<_> = parts.into_iter().collect();
    if parts.is_empty() { empty.to_owned() } else { parts.join(between) }
}

pub fn all_of(conditions: impl IntoIterator<Item = String>) -> String {
    join(conditions, " AND ", "true")
}

/// The built-in type in which values travel.
#[derive(Clone, Copy, Debug)]
pub struct Wire {
    pub name: &'static str,
    element: u32,
    array: u32,
}

impl Wire {
    pub const TID: Self = Self { name: "tid", element: 27, array: 1010 };
    pub const OID: Self = Self { name: "oid", element: 26, array: 1028 };
    pub const XID: Self = Self { name: "xid", element: 28, array: 1011 };

    pub fn of(value_type: &ValueType) -> Self {
        let (name, element, array) = match value_type.kind {
            Kind::Bool => ("bool", 16, 1000),
            Kind::Int2 => ("int2", 21, 1005),
            Kind::Int4 => ("int4", 23, 1007),
            Kind::Int8 => ("int8", 20, 1016),
            Kind::Float4 => ("float4", 700, 1021),
            Kind::Float8 => ("float8", 701, 1022),
            Kind::Numeric(_) => ("numeric", 1700, 1231),
            Kind::Date => ("date", 1082, 1182),
            Kind::Timestamp(_) => ("timestamp", 1114, 1115),
            Kind::TimestampTz(_) => ("timestamptz", 1184, 1185),
            Kind::Uuid => ("uuid", 2950, 2951),
            _ => ("text", 25, 1009),
        };
        Self { name, element, array }
    }
}

/// A value off the wire, fit to be assigned to a column of this type or compared with one.
///
/// An explicit cast would cut an over-long string, so it is only applied to values that staging has checked.
pub fn typed(value: &str, value_type: &ValueType) -> String {
    if value_type.kind.is_read_by_server() || matches!(value_type.kind, Kind::Text { padded: true, .. }) {
        format!("{value}::{}", value_type.sql)
    } else {
        value.to_owned()
    }
}

/// A `timestamptz` for a column of this kind. One with no zone of its own gets what the clocks of `zone` show.
pub fn moment_for(kind: &Kind, moment: &str, zone: Option<&str>, statement: &mut Statement) -> String {
    match kind {
        Kind::TimestampTz(_) => moment.to_owned(),
        _ => format!("{moment} AT TIME ZONE {}", statement.bind(zone.unwrap_or("UTC"))),
    }
}

/// A comparison by the type's own operator.
pub fn compare(left: &str, operator: &str, right: &str, value_type: &ValueType) -> String {
    let schema = quote(&value_type.operator_schema);
    if value_type.is_domain && value_type.kind.is_read_by_server() {
        // A domain over an enum finds no operator by itself.
        let base = qualified(&value_type.base);
        return format!("({left})::{base} OPERATOR({schema}.{operator}) ({right})::{base}");
    }
    format!("{left} OPERATOR({schema}.{operator}) {right}")
}

/// Whether a stored value is not, to the byte, what a value off the wire would be stored as.
pub fn differs(stored: &str, value: &str, value_type: &ValueType) -> String {
    use Kind::*;
    match value_type.kind {
        Text { padded: false, .. } => format!("{stored} COLLATE \"C\" IS DISTINCT FROM {value}"),
        Bool | Int2 | Int4 | Int8 | Numeric(Some(_)) | Uuid | Date | Timestamp(_) | TimestampTz(_) => {
            format!("{stored} IS DISTINCT FROM {value}")
        }
        // These have no equality, or one that overlooks differences that are stored, such as 1.5 and 1.50.
        _ => format!("record_image_ne(ROW({stored}), ROW({value}::{}))", value_type.sql),
    }
}

/// The parameters of a statement that is being put together.
#[derive(Default)]
pub struct Statement {
    arguments: PgArguments,
    failure: Option<BoxDynError>,
}

impl Statement {
    /// Adds a parameter and gives its placeholder.
    pub fn bind<'q>(&mut self, value: impl Encode<'q, Postgres> + Type<Postgres>) -> String {
        if let Err(error) = self.arguments.add(value) {
            self.failure = Some(error);
        }
        format!("${}", self.arguments.len())
    }

    pub fn constant(&mut self, text: &str, value_type: &ValueType) -> String {
        format!("{}::{}", self.bind(text), value_type.sql)
    }

    /// Adds these rows of a column as one array. Absent cells become NULL.
    pub fn array(&mut self, wire: Wire, cells: &Cells, rows: &[usize]) -> String {
        self.bind(Array { wire, cells, rows })
    }

    /// Never prepared: a plan made while the table was small would be ruinous once it is large.
    fn query(self, sql: String) -> sqlx::Result<Query<'static, Postgres, PgArguments>> {
        match self.failure {
            Some(error) => Err(sqlx::Error::Encode(error)),
            None => Ok(sqlx::query_with(AssertSqlSafe(sql), self.arguments).persistent(false)),
        }
    }

    pub async fn execute(self, connection: &mut PgConnection, sql: String) -> sqlx::Result<usize> {
        Ok(self.query(sql)?.execute(connection).await?.rows_affected() as usize)
    }

    pub async fn fetch(self, connection: &mut PgConnection, sql: String) -> sqlx::Result<PgRow> {
        self.query(sql)?.fetch_one(connection).await
    }

    /// Hands over each row of the result as it arrives.
    pub async fn for_each(
        self,
        connection: &mut PgConnection,
        sql: String,
        mut take: impl FnMut(&PgRow) + Send,
    ) -> sqlx::Result<()> {
        let reading = async {
            let mut rows = self.query(sql)?.fetch(connection);
            while let Some(row) = rows.try_next().await? {
                take(&row);
            }
            Ok(())
        };
        // sqlx would otherwise enter the current span for each row.
        reading.with_subscriber(NoSubscriber::new()).await
    }

    /// The result's columns, or no columns if it has no rows. None if its values take more than `room` bytes.
    pub async fn columns(
        self,
        connection: &mut PgConnection,
        sql: String,
        room: usize,
    ) -> sqlx::Result<Option<Vec<Cells>>> {
        let (mut columns, mut size) = (Vec::new(), 0);
        // To the end in any case, where the statement may yet fail.
        let reading = self.for_each(connection, sql, |row| {
            columns.resize_with(if size <= room { row.len() } else { 0 }, Cells::default);
            for (at, cells) in columns.iter_mut().enumerate() {
                let cell = cell(row, at);
                size += 4 + cell.value().map_or(0, <[u8]>::len);
                cells.push(cell);
            }
        });
        reading.await?;
        Ok((size <= room).then_some(columns))
    }
}

struct Array<'a> {
    wire: Wire,
    cells: &'a Cells,
    rows: &'a [usize],
}

impl Type<Postgres> for Array<'_> {
    fn type_info() -> PgTypeInfo {
        <Vec<String> as Type<Postgres>>::type_info()
    }
}

impl Encode<'_, Postgres> for Array<'_> {
    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_oid(Oid(self.wire.array)))
    }

    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        // Dimensions, flags, element type, length and lower bound.
        for word in [1, 0, self.wire.element, u32::try_from(self.rows.len())?, 1] {
            buffer.extend_from_slice(&word.to_be_bytes());
        }
        self.cells.elements(self.rows).for_each(|bytes| buffer.extend_from_slice(bytes));
        Ok(IsNull::No)
    }
}

/// A value of a result, in its binary form.
#[inline]
pub fn cell(row: &PgRow, column: usize) -> Cell<'_> {
    row.try_get_unchecked::<Option<&[u8]>, _>(column).ok().flatten().map_or(Cell::Null, Cell::Value)
}

/// The elements of a one-dimensional array in a result. NULL, as `array_agg` gives for no rows, has none.
pub fn cells(row: &PgRow, column: usize) -> sqlx::Result<Cells> {
    const HEADER: usize = 20;
    let bytes: Option<&[u8]> = row.try_get_unchecked(column)?;
    let elements = bytes.and_then(|bytes| bytes.get(HEADER..)).unwrap_or_default();
    Cells::from_bytes(elements.to_vec()).map_err(|error| sqlx::Error::Decode(error.into()))
}

/// The row numbers that a result aggregates.
pub fn numbers(row: &PgRow, column: usize) -> sqlx::Result<Vec<usize>> {
    Ok(places(&cells(row, column)?))
}

/// A column of row numbers.
pub fn places(cells: &Cells) -> Vec<usize> {
    cells.iter().filter_map(integer).map(|n| n as usize).collect()
}

#[inline]
pub fn integer(cell: Cell<'_>) -> Option<i64> {
    let bytes = cell.value()?;
    if let Ok(bytes) = bytes.try_into() {
        return Some(i64::from_be_bytes(bytes));
    }
    let sign = if bytes.first()? & 0x80 == 0 { 0 } else { -1 };
    Some(bytes.iter().fold(sign, |number, &byte| number << 8 | i64::from(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_in_a_name_stays_in_the_name() {
        assert_eq!(quote(r#"a"; drop table b; --"#), r#""a""; drop table b; --""#);
    }

    #[test]
    fn integers_of_each_width_keep_their_sign() {
        assert_eq!(integer(Cell::Value(&(-2i16).to_be_bytes())), Some(-2));
        assert_eq!(integer(Cell::Value(&i32::MAX.to_be_bytes())), Some(i32::MAX.into()));
        assert_eq!(integer(Cell::Value(&i64::MIN.to_be_bytes())), Some(i64::MIN));
    }
}
