//! A type that a person names, as in `numeric(10,2)`.

use model::catalog::ValueType;
use postgres::Fault;
use sqlx::types::Json;
use sqlx::{Acquire, AssertSqlSafe, PgConnection};

use super::types::Described;

/// None if no column could have such a type.
pub async fn named_type(connection: &mut PgConnection, name: &str) -> sqlx::Result<Option<ValueType>> {
    // A name that does not parse is an error.
    let mut savepoint = connection.begin().await?;
    let described = describe(&mut savepoint, name).await;
    savepoint.rollback().await?;
    match described {
        Err(error) if matches!(Fault::of(&error), Fault::Import(_)) => Ok(None),
        described => Ok(described?.map(ValueType::from)),
    }
}

async fn describe(connection: &mut PgConnection, name: &str) -> sqlx::Result<Option<Described>> {
    const SQL: &str = concat!(
        "with recursive typed as (
            select 0 as attrelid, 1 as attnum, typname as attname, oid as atttypid, $2::int as atttypmod,
                   typcollation as attcollation
            from pg_type where oid = to_regtype($1) and typtype <> 'p'
        ),",
        include_str!("types.sql"),
        "select value_type from types"
    );
    let modifier = modifier(connection, name).await?;
    let found: Option<Json<Described>> =
        sqlx::query_scalar(SQL).bind(name).bind(modifier).fetch_optional(connection).await?;
    Ok(found.map(|found| found.0))
}

/// What the type's own function makes of the words in its brackets. `to_regtypemod` needs PostgreSQL 17.
async fn modifier(connection: &mut PgConnection, name: &str) -> sqlx::Result<i32> {
    let Some((words, _)) = name.split_once('(').and_then(|(_, rest)| rest.split_once(')')) else {
        return Ok(-1);
    };
    let call = sqlx::query_scalar(
        "select format('select %s(%L)', typmodin, '{' || $2 || '}') from pg_type
         where oid = to_regtype($1) and typmodin <> 0",
    );
    match call.bind(name).bind(words).fetch_optional(&mut *connection).await? {
        Some::<String>(call) => {
            sqlx::query_scalar(AssertSqlSafe(call)).persistent(false).fetch_one(connection).await
        }
        None => Ok(-1),
    }
}
