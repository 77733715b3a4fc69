//! Which of a set's tables depend on each other with no foreign key between them.

use model::plan::Plan;
use model::set::Indirect;
use sqlx::PgConnection;

use crate::sql::qualified;

/// A key may lead to a table that has no file, but which shares its rows with one that has: by partitioning, or as a
/// delete there cascades to it.
pub async fn indirect_links(connection: &mut PgConnection, plans: &[Plan]) -> sqlx::Result<Vec<Indirect>> {
    let nodes =
        plans.iter().enumerate().flat_map(|(place, plan)| plan.nodes.iter().map(move |node| (place, node)));
    let (places, names): (Vec<_>, Vec<_>) =
        nodes.map(|(place, node)| (place as i32, qualified(&node.table.name))).unzip();
    let query = sqlx::query_as(
        "with recursive own (place, id) as (select * from unnest($1::int[], $2::text[]::regclass[]::oid[])),
         reached (place, id) as (
             select own.place, k.confrelid from own join pg_constraint k on k.conrelid = own.id
             where k.contype = 'f' and k.confrelid not in (select id from own)
               and not exists (select from pg_constraint p where p.oid = k.conparentid and p.conrelid = own.id)
             union
             select reached.place, further.id from reached cross join lateral (
                 select confrelid from pg_constraint where conrelid = reached.id and confdeltype = 'c'
                 union select relid::oid from pg_partition_ancestors(reached.id)
                 union select relid::oid from pg_partition_tree(reached.id)
             ) further (id)
             where reached.id not in (select id from own)
         )
         select distinct reached.place, own.place from reached join own using (id)
         where reached.place <> own.place order by 1, 2",
    );
    let pairs: Vec<(i32, i32)> = query.bind(places).bind(names).fetch_all(connection).await?;
    Ok(pairs
        .into_iter()
        .map(|(child, parent)| Indirect { child: child as usize, parent: parent as usize })
        .collect())
}
