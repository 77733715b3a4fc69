//! Grants that resolving a target does not ask about.

use model::Code;
use model::plan::Plan;
use postgres::{qualified, quote};
use sqlx::PgConnection;
use tables::resolve::{Advice, Warning};

/// The login reads the catalog itself, whoever then writes.
pub async fn closed_schemas(
    connection: &mut PgConnection,
    login: &str,
    spellings: &[String],
) -> sqlx::Result<Option<Warning>> {
    let query = sqlx::query_scalar(
        r#"select format('GRANT USAGE ON SCHEMA %I TO %I;', nspname, current_user) from pg_namespace n
           where not has_schema_privilege(n.oid, 'USAGE') and exists (
               select from unnest($1::text[]) spelling
               where starts_with(spelling, format('"%s".', replace(nspname, '"', '""')))
                  or quote_ident(nspname) = any (regexp_split_to_array(current_setting('search_path'), ', *'))
                     and to_regclass(case when spelling !~ '"\."' then spelling end) is null
                     and spelling in (select format('"%s"', replace(relname, '"', '""'))
                                      from pg_class where relnamespace = n.oid)
           ) order by 1"#,
    );
    let statements: Vec<String> = query.bind(spellings).fetch_all(connection).await?;
    let message = format!("Login {} cannot look into a schema that the target names.", quote(login));
    Ok(lacking(message, statements))
}

/// An unused attachment is deleted only once the login has seen that no row at all points to it.
pub async fn sweep(connection: &mut PgConnection, login: &str, plan: &Plan) -> sqlx::Result<Option<Warning>> {
    let Some(attachments) = &plan.attachments else { return Ok(None) };
    let (tables, columns): (Vec<_>, Vec<_>) =
        attachments.holders(plan).into_iter().map(|holder| (qualified(&holder.table), holder.column)).unzip();
    let query = sqlx::query_scalar(
        "with holders as (select * from unnest($1::text[], $2::text[]) h (t, c))
         select format('GRANT SELECT (%I) ON TABLE %s TO %I;', c, t, current_user)
         from holders where not has_column_privilege(t, c, 'SELECT')
         union
         select format('ALTER ROLE %I BYPASSRLS;', current_user) from holders where row_security_active(t)
         order by 1",
    );
    let statements = query.bind(tables).bind(columns).fetch_all(connection).await?;
    let message = format!(
        "Unused attachments are never deleted, as login {} cannot read their columns in every row. \
         Where that takes BYPASSRLS, mind that policies then bind only targets with a role.",
        quote(login)
    );
    Ok(lacking(message, statements))
}

fn lacking(message: String, statements: Vec<String>) -> Option<Warning> {
    (!statements.is_empty())
        .then_some(Warning { code: Code::MissingGrant, advice: Advice { message, statements } })
}
