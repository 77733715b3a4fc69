-- The foreign keys that refer to the table $2 in schema $1, but for those with a PERIOD, which compare in another way.
select json_build_object(
    'table', json_build_object('schema', n.nspname, 'name', r.relname),
    'columns', array(
        select a.attname from unnest(k.conkey) with ordinality u (attnum, n)
        join pg_attribute a on a.attrelid = k.conrelid and a.attnum = u.attnum order by u.n
    ),
    'referenced', array(
        select a.attname from unnest(k.confkey) with ordinality u (attnum, n)
        join pg_attribute a on a.attrelid = k.confrelid and a.attnum = u.attnum order by u.n
    ),
    'on_delete', case when k.confdeltype = 'c' then 'delete' when k.confdeltype in ('n', 'd') then 'update' else 'refuse' end,
    'acts_on_update', k.confupdtype in ('c', 'n', 'd')
)
from pg_constraint k join pg_class r on r.oid = k.conrelid join pg_namespace n on n.oid = r.relnamespace
where k.contype = 'f' and k.conparentid = 0 and (to_jsonb(k) ->> 'conperiod') is distinct from 'true'
  and k.confrelid = any (array(
      select related from pg_class c join pg_namespace s on s.oid = c.relnamespace, lateral (
          select c.oid union select relid from pg_partition_tree(c.oid) union select relid from pg_partition_ancestors(c.oid)
      ) family (related)
      where s.nspname = $1::text::name and c.relname = $2::text::name
  ))
order by k.oid
