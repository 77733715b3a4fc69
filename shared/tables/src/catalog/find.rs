//! Finding tables by the names that people give them.

use model::catalog::Name;
use model::names::{shown, suggestion};
use sqlx::PgConnection;
use sqlx::postgres::types::Oid;

use crate::sql::{qualified, quote};

/// Why a name leads to no table that can be imported into.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotFound(String);

pub(super) async fn find(
    connection: &mut PgConnection,
    given: &str,
) -> sqlx::Result<Result<(Oid, Name), NotFound>> {
    let found: Option<(Oid, String, String, bool)> = sqlx::query_as(
        "select c.oid, n.nspname::text, c.relname::text, c.relkind in ('r', 'p')
         from unnest($1::text[]) with ordinality s (spelling, n)
         join pg_class c on c.oid = to_regclass(s.spelling)
         join pg_namespace n on n.oid = c.relnamespace
         where n.nspname not in ('longshore', 'information_schema') and n.nspname !~ '^pg_'
         order by s.n limit 1",
    )
    .bind(spellings(given))
    .fetch_optional(&mut *connection)
    .await?;
    let message = match found {
        Some((id, schema, name, true)) => return Ok(Ok((id, Name { schema, name }))),
        Some(_) => format!("{} is not an ordinary table. Name the table that holds its rows.", shown(given)),
        None => {
            let tables: Vec<String> = sqlx::query_scalar(
                "select c.oid::regclass::text from pg_class c join pg_namespace n on n.oid = c.relnamespace
                 where c.relkind in ('r', 'p') and not c.relispartition
                   and n.nspname not in ('longshore', 'information_schema') and n.nspname !~ '^pg_' limit 10000",
            )
            .fetch_all(connection)
            .await?;
            let near = suggestion(given, tables.iter().map(String::as_str));
            format!(
                "There is no table {}.{near} Check the name and its schema, or create the table.",
                shown(given)
            )
        }
    };
    Ok(Err(NotFound(message)))
}

/// The tables with a foreign key to this one, as SQL names.
pub async fn referring_to(connection: &mut PgConnection, table: &Name) -> sqlx::Result<Vec<String>> {
    sqlx::query_scalar(
        "select distinct conrelid::regclass::text from pg_constraint
         where contype = 'f' and confrelid = to_regclass($1) and conrelid <> confrelid and conparentid = 0 order by 1",
    )
    .bind(qualified(table))
    .fetch_all(connection)
    .await
}

/// What a name may mean, as quoted SQL: letter for letter first, then as SQL would fold it.
pub(crate) fn spellings(given: &str) -> Vec<String> {
    let mut quoted = false;
    let dot = given.find(|c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    });
    let parts = dot.map_or(vec![given], |dot| vec![&given[..dot], &given[dot + 1..]]);
    if given.contains('\0') || parts.iter().any(|part| matches!(*part, "" | "\"\"")) {
        return Vec::new();
    }
    let spell = |fold: fn(&str) -> String| {
        let part = |part: &&str| match part.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) => quote(&inner.replace("\"\"", "\"")),
            None => quote(&fold(part)),
        };
        parts.iter().map(part).collect::<Vec<_>>().join(".")
    };
    vec![spell(str::to_owned), spell(str::to_ascii_lowercase), quote(given)]
}

#[cfg(test)]
mod tests {
    use super::spellings;

    #[test]
    fn a_dot_inside_quotes_is_part_of_the_name() {
        assert_eq!(
            spellings(r#"Sales."Q1.Orders""#)[..2],
            [r#""Sales"."Q1.Orders""#, r#""sales"."Q1.Orders""#]
        );
    }
}
