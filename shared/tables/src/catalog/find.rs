//! Finding tables by the names that people give them.

use model::catalog::{Name, Table};
use model::names::{shown, suggestion};
use sqlx::PgConnection;
use sqlx::postgres::types::Oid;

use crate::sql::{qualified, quote};

/// Why a name leads to no table that can be imported into.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NotFound(String);

/// Which relations a name may lead to.
#[derive(Clone, Copy)]
pub(super) enum Among {
    Tables,
    TablesAndViews,
}

pub(super) async fn find(
    connection: &mut PgConnection,
    given: &str,
    among: Among,
) -> sqlx::Result<Result<(Oid, Name), NotFound>> {
    let (kinds, wanted): (&[&str], _) = match among {
        Among::Tables => (&["r", "p"], "an ordinary table"),
        Among::TablesAndViews => (&["r", "p", "v", "m"], "an ordinary table or a view"),
    };
    let found: Option<(Oid, String, String, bool)> = sqlx::query_as(
        "select c.oid, n.nspname::text, c.relname::text, c.relkind::text = any ($2)
         from unnest($1::text[]) with ordinality s (spelling, n)
         join pg_class c on c.oid = to_regclass(s.spelling)
         join pg_namespace n on n.oid = c.relnamespace
         where n.nspname not in ('longshore', 'information_schema') and n.nspname !~ '^pg_'
         order by s.n limit 1",
    )
    .bind(spellings(given))
    .bind(kinds)
    .fetch_optional(&mut *connection)
    .await?;
    let message = match found {
        Some((id, schema, name, true)) => return Ok(Ok((id, Name { schema, name }))),
        Some(_) => format!("{} is not {wanted}. Name the table that holds its rows.", shown(given)),
        None => {
            let tables: Vec<String> = sqlx::query_scalar(
                "select c.oid::regclass::text from pg_class c join pg_namespace n on n.oid = c.relnamespace
                 where c.relkind::text = any ($1) and not c.relispartition
                   and n.nspname not in ('longshore', 'information_schema') and n.nspname !~ '^pg_' limit 10000",
            )
            .bind(kinds)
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

pub struct Schema {
    pub name: String,
    pub tables: Vec<String>,
}

impl Schema {
    pub fn table(&self, place: usize) -> Name {
        Name { schema: self.name.clone(), name: self.tables[place].clone() }
    }
}

/// The schema that a person means by `given`: letter for letter, or else as SQL would fold it.
pub async fn schema(connection: &mut PgConnection, given: &str) -> sqlx::Result<Result<Schema, NotFound>> {
    let query = sqlx::query_scalar(
        "select nspname::text from pg_namespace where nspname not in ('longshore', 'information_schema') and nspname !~ '^pg_'",
    );
    let names: Vec<String> = query.fetch_all(&mut *connection).await?;
    let named = |spelling: &String| names.iter().find(|name| quote(name) == *spelling);
    let Some(name) = spellings(given).iter().find_map(named).cloned() else {
        let near = suggestion(given, names.iter().map(String::as_str));
        return Ok(Err(NotFound(format!("There is no schema {}.{near} Check the name.", shown(given)))));
    };
    let query = sqlx::query_scalar(
        "select relname::text from pg_class c join pg_namespace n on n.oid = c.relnamespace
         where nspname = $1::text::name and relkind in ('r', 'p') order by 1",
    );
    Ok(Ok(Schema { tables: query.bind(&name).fetch_all(connection).await?, name }))
}

/// What a lookup searches.
pub(crate) struct Searched {
    pub table: Table,
    pub form: Form,
    /// Itself and, behind a view, all that the view selects from.
    pub reads: Vec<Name>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Table,
    View,
    MaterializedView,
}

impl Searched {
    pub(super) async fn of(connection: &mut PgConnection, table: Table) -> sqlx::Result<Self> {
        let relations: Vec<(String, String, String)> = sqlx::query_as(
            "with recursive reads (id) as (
                 select to_regclass($1)::oid
                 union
                 select d.refobjid from reads
                 join pg_class v on v.oid = reads.id and v.relkind = 'v'
                 join pg_rewrite r on r.ev_class = v.oid and r.ev_type = '1'
                 join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = r.oid
                                 and d.refclassid = 'pg_class'::regclass
             )
             select n.nspname::text, c.relname::text, c.relkind::text
             from reads join pg_class c on c.oid = reads.id join pg_namespace n on n.oid = c.relnamespace
             order by c.oid <> to_regclass($1), c.oid",
        )
        .bind(qualified(&table.name))
        .fetch_all(connection)
        .await?;
        let form = match relations.first().map(|(_, _, kind)| kind.as_str()) {
            Some("v") => Form::View,
            Some("m") => Form::MaterializedView,
            _ => Form::Table,
        };
        let reads = relations.into_iter().map(|(schema, name, _)| Name { schema, name }).collect();
        Ok(Self { table, form, reads })
    }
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
