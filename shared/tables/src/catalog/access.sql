-- For each table ($1 and $2) in turn, what the role $3, or else the current one, may do with it.
select
    coalesce(array(select relid::oid from pg_partition_tree(c.oid) where relid <> c.oid) || c.oid, '{}') as relations,
    coalesce(has_schema_privilege(who, n.oid, 'USAGE') and has_table_privilege(who, c.oid, 'SELECT'), false) as can_read,
    coalesce(has_any_column_privilege(who, c.oid, 'UPDATE'), false) as can_lock,
    coalesce(has_table_privilege(who, c.oid, 'INSERT'), false) and not exists (
        select from pg_depend d join pg_sequence q on q.seqrelid = d.objid
        where d.classid = 'pg_class'::regclass and d.refclassid = 'pg_class'::regclass and d.refobjid = c.oid
          and not has_sequence_privilege(who, q.seqrelid, 'USAGE')
    ) as can_draw_ids,
    coalesce(row_security_active(c.oid), false) as is_filtered,
    exists (select from pg_rewrite r where r.ev_class = c.oid) as has_rules,
    exists (select from pg_inherits h where h.inhparent = c.oid and c.relkind = 'r') as has_heirs,
    exists (
        select from pg_trigger g
        where g.tgtype & 11 = 11 and g.tgenabled <> 'D'
          and g.tgrelid = any (array(select relid::oid from pg_partition_tree(c.oid)) || c.oid)
    ) as has_delete_trigger,
    exists (
        select from pg_trigger g
        where g.tgtype & 3 = 3 and g.tgenabled <> 'D'
          and g.tgrelid = any (array(select relid::oid from pg_partition_tree(c.oid)) || c.oid)
    ) as has_before_trigger,
    (
        with recursive followed (name, relation, attnum, action) as (
            select a.attname, a.attrelid, a.attnum, null::"char" from pg_attribute a where a.attrelid = c.oid
            union
            select f.name, k.conrelid, k.conkey[array_position(k.confkey, f.attnum)], k.confupdtype
            from followed f join pg_constraint k on k.confrelid = f.relation and f.attnum = any (k.confkey)
            where k.confupdtype in ('c', 'n', 'd')
        )
        select jsonb_build_object(
            'clearing', array(
                select name from followed where action in ('n', 'd')
                union
                -- Any change to what a generated column is made of may make it NULL.
                select base.attname from followed f
                join pg_attribute g on g.attrelid = c.oid and g.attname = f.name and g.attgenerated <> ''
                join pg_attrdef e on e.adrelid = c.oid and e.adnum = g.attnum
                join pg_depend d on d.classid = 'pg_attrdef'::regclass and d.objid = e.oid
                    and d.refclassid = 'pg_class'::regclass and d.refobjid = c.oid and d.refobjsubid <> g.attnum
                join pg_attribute base on base.attrelid = c.oid and base.attnum = d.refobjsubid
                where f.action is not null
            ),
            'cascading', array(select distinct name from followed where action = 'c')
        )
    ) as followed
from unnest($1::text[], $2::text[]) with ordinality t (schema, name, place)
cross join coalesce($3::name, current_user) who
left join pg_namespace n on n.nspname = t.schema
left join pg_class c on c.relnamespace = n.oid and c.relname = t.name::name
order by t.place
