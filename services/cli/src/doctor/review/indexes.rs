//! Indexes that are broken, or that only a removal would miss.

use model::Code;
use model::plan::{Fill, Node};
use sqlx::PgConnection;
use tables::resolve::advice::{missing_index, quoted, serves};
use tables::resolve::{Advice, Warning};

pub async fn invalid(connection: &mut PgConnection, spellings: &[String]) -> sqlx::Result<Vec<Warning>> {
    // A partitioned index is invalid while a partition lacks its part, which REINDEX does not add.
    let query = sqlx::query_as(
        "select name, case when i.relkind = 'I' then array[
                    format('DROP INDEX %s;', name),
                    head || substr(pg_get_indexdef(i.oid), length(head || 'ONLY ') + 1) || ';'
                ] else array[format('REINDEX INDEX CONCURRENTLY %s;', name)] end
         from pg_index x join pg_class i on i.oid = x.indexrelid,
              format('%s.%I', i.relnamespace::regnamespace, i.relname) name,
              format('CREATE %sINDEX %I ON ', case when x.indisunique then 'UNIQUE ' end, i.relname) head
         where not x.indisvalid and x.indrelid in (select to_regclass(s) from unnest($1::text[]) s)
         order by name",
    );
    let indexes: Vec<(String, Vec<String>)> = query.bind(spellings).fetch_all(connection).await?;
    let warning = |(name, statements): (String, Vec<String>)| {
        let message = format!(
            "Index {name} is invalid: its build failed, or still runs. It slows writes, and serves no search or key."
        );
        Warning { code: Code::InvalidIndex, advice: Advice { message, statements } }
    };
    Ok(indexes.into_iter().map(warning).collect())
}

pub fn of_import_id(node: &Node) -> Option<Warning> {
    let mark = node.fills.iter().position(|fill| *fill == Fill::ImportId)?;
    let is_constant = |column: &usize| matches!(node.fills[*column], Fill::Constant(_));
    let mut usable = node.table.indexes.iter().filter(|index| serves(index, node, &[mark]));
    if usable.any(|index| index.leading_columns().find(|column| !is_constant(column)) == Some(mark)) {
        return None;
    }
    let column = quoted(&node.table, &[mark]);
    let message = format!(
        "No index of {} starts with {}, so removing an import reads the whole table.",
        node.table.name, column[0]
    );
    Some(missing_index(message, &node.table, &column))
}
