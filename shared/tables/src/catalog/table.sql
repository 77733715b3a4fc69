-- The table $1 as JSON. Columns are numbered from 0, without the gaps that dropped ones leave.
with recursive
attributes as (
    select a.*, row_number() over (order by a.attnum) - 1 as place
    from pg_attribute a where a.attrelid = $1 and a.attnum > 0 and not a.attisdropped
),
-- Each column's type, followed through domains and arrays down to a plain one.
layers as (
    select a.attnum, 0 as depth, a.atttypid as id, a.atttypmod as modifier from attributes a
    union all
    select l.attnum, l.depth + 1,
           case t.typtype when 'd' then t.typbasetype else t.typelem end,
           case t.typtype when 'd' then t.typtypmod else l.modifier end
    from layers l join pg_type t on t.oid = l.id
    where t.typtype = 'd' or (t.typcategory = 'A' and t.typelem <> 0)
)
select json_build_object(
    'partitioned', c.relkind = 'p',
    'has_before_trigger', exists (
        select from pg_trigger g
        where g.tgtype & 3 = 3 and g.tgenabled <> 'D'
          and g.tgrelid = any (array(select relid::oid from pg_partition_tree(c.oid)) || c.oid)
    ),
    'columns', array(
        select json_build_object(
            'name', a.attname,
            'not_null', a.attnotnull,
            'generated', a.attgenerated <> '',
            'identity_always', a.attidentity = 'a',
            'sequence', s.name,
            'default', case when a.attidentity <> '' then format('nextval(%L)', s.name)
                            else coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(own.typdefaultbin, 0)) end,
            'sql', format_type(a.atttypid, a.atttypmod),
            'is_domain', own.typtype = 'd',
            'loose_collation', (select o.oid::regcollation::text from pg_collation o
                                where o.oid = a.attcollation and not o.collisdeterministic),
            'layers', array(
                select json_build_object(
                    'name', json_build_object('schema', n.nspname, 'name', t.typname),
                    'category', t.typcategory::text,
                    'modifier', l.modifier,
                    'operator_schema', coalesce((
                        select p.nspname from pg_operator o join pg_namespace p on p.oid = o.oprnamespace
                        where o.oprname = '=' and o.oprleft = t.oid and o.oprright = t.oid limit 1
                    ), 'pg_catalog')
                )
                from layers l join pg_type t on t.oid = l.id join pg_namespace n on n.oid = t.typnamespace
                where l.attnum = a.attnum and t.typtype <> 'd' order by l.depth
            )
        )
        from attributes a
        join pg_type own on own.oid = a.atttypid
        left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
        cross join lateral (
            select coalesce(pg_get_serial_sequence(c.oid::regclass::text, a.attname), (
                -- A sequence that the default draws on, but the column does not own.
                select q.seqrelid::regclass::text
                from pg_depend p join pg_sequence q on q.seqrelid = p.refobjid
                where p.classid = 'pg_attrdef'::regclass and p.objid = d.oid
                  and pg_get_expr(d.adbin, d.adrelid) ~ '^nextval\([^()]*\)$'
                limit 1
            )) as name
        ) s
        order by a.attnum
    ),
    'indexes', array(
        select json_build_object(
            'name', i.relname,
            'columns', array(
                select a.place from unnest(x.indkey[:x.indnkeyatts - 1]) with ordinality k (attnum, n)
                join attributes a using (attnum) where x.indexprs is null order by k.n
            ),
            'leading', pg_get_indexdef(x.indexrelid, 1, true),
            'unique', x.indisunique,
            'primary', x.indisprimary,
            'predicate', pg_get_expr(x.indpred, x.indrelid),
            'sorted', pg_get_indexdef(x.indexrelid) !~ '_ops\M|COLLATE|NULLS (FIRST|LAST)' and x.indisunique
        )
        from pg_index x join pg_class i on i.oid = x.indexrelid
        where x.indrelid = c.oid and x.indisvalid order by x.indisprimary desc, x.indexrelid
    ),
    'checks', array(
        select json_build_object(
            'name', k.conname,
            'columns', array(select a.place from attributes a where a.attnum = any (k.conkey)),
            'expression', pg_get_expr(k.conbin, k.conrelid, true)
        )
        from pg_constraint k where k.conrelid = c.oid and k.contype = 'c'
    ),
    'foreign_keys', array(
        select json_build_object(
            'name', k.conname,
            'columns', array(select a.place from unnest(k.conkey) with ordinality u (attnum, n)
                             join attributes a using (attnum) order by u.n),
            'references', json_build_object('schema', n.nspname, 'name', r.relname),
            'referenced_columns', array(
                select a.attname from unnest(k.confkey) with ordinality u (attnum, n)
                join pg_attribute a on a.attrelid = k.confrelid and a.attnum = u.attnum order by u.n
            )
        )
        from pg_constraint k join pg_class r on r.oid = k.confrelid join pg_namespace n on n.oid = r.relnamespace
        -- A key into a partitioned table is repeated for each partition.
        where k.conrelid = c.oid and k.contype = 'f'
          and not exists (select from pg_constraint p where p.oid = k.conparentid and p.conrelid = c.oid)
        order by k.oid
    )
),
