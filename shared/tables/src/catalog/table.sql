-- The table as JSON.
select json_build_object(
    'partitioned', c.relkind = 'p',
    'has_rules_or_policies', c.relhasrules or c.relrowsecurity,
    'has_volatile_check', exists (
        select from pg_constraint k
        join pg_depend d on d.classid = 'pg_constraint'::regclass and d.objid = k.oid
        join pg_proc p on d.refclassid = 'pg_proc'::regclass and p.oid = d.refobjid
        where p.provolatile = 'v'
          and (k.conrelid = any (array(select relid::oid from pg_partition_tree(c.oid)) || c.oid)
               or k.contypid = any (array(select id from layers where attrelid = c.oid)))
    ),
    'has_before_trigger', exists (
        select from pg_trigger g
        where g.tgtype & 3 = 3 and g.tgenabled <> 'D'
          and g.tgrelid = any (array(select relid::oid from pg_partition_tree(c.oid)) || c.oid)
    ),
    'lacks_update_triggers', not exists (
        select from pg_trigger g
        where g.tgtype & 16 = 16 and not g.tgisinternal
          and g.tgrelid = any (array(select relid::oid from pg_partition_tree(c.oid)) || c.oid)
    ),
    'lacks_triggers', not c.relhasrules and not exists (
        select from pg_trigger g
        where not g.tgisinternal and g.tgrelid = any (array(select relid::oid from pg_partition_tree(c.oid)) || c.oid)
    ),
    'columns', array(
        select json_build_object(
            'name', a.attname,
            'not_null', a.attnotnull,
            'generated', a.attgenerated <> '',
            'is_identity', a.attidentity <> '',
            'identity_always', a.attidentity = 'a',
            'sequence', s.name,
            'sequence_end', (
                select case when q.seqincrement > 0 then json_build_object('up_to', q.seqmax)
                            else json_build_object('down_to', q.seqmin) end
                from pg_sequence q where q.seqrelid = to_regclass(s.name)
            ),
            'default', case when a.attidentity <> '' then format('nextval(%L)', s.name)
                            else coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(own.typdefaultbin, 0)) end,
            'collation', nullif(nullif(a.attcollation, own.typcollation), 0)::regcollation::text,
            'value_type', (select y.value_type from types y where (y.attrelid, y.attnum) = (a.attrelid, a.attnum))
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
            'parts', array(
                select json_build_object(
                    'sql', pg_get_indexdef(x.indexrelid, p.attnum, false),
                    'columns', array(
                        select a.place from attributes a
                        where a.attnum = p.source or p.source = 0 and exists (
                            select from uses u
                            where (u.indexrelid, u.nth) = (x.indexrelid, p.nth) and u.attnum = a.attnum
                        )
                        order by a.place
                    ),
                    'is_column', exists (
                        select from attributes a where (a.attnum, a.attcollation) = (p.source, p.attcollation)
                    ),
                    'collation', nullif(p.attcollation, 0)::regcollation::text,
                    'value_type', y.value_type
                )
                from parts p join types y using (attrelid, attnum)
                where p.attrelid = x.indexrelid
                  and not exists (select from uses u where u.indexrelid = x.indexrelid and u.attnum = 0)
                order by p.attnum
            ),
            'leading', pg_get_indexdef(x.indexrelid, 1, true),
            'unique', x.indisunique,
            'primary', x.indisprimary,
            'predicate', pg_get_expr(x.indpred, x.indrelid),
            'sorted', pg_get_indexdef(x.indexrelid) !~ '_ops\M|COLLATE|NULLS (FIRST|LAST)'
                      and x.indisunique and not x.indisexclusion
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
            ),
            'cascades', k.confdeltype = 'c',
            'acts_on_delete', k.confdeltype <> 'a',
            'is_deferrable', k.condeferrable,
            'acts_on_update', k.confupdtype in ('c', 'n', 'd'),
            'is_inexact', coalesce((to_jsonb(k) ->> 'conperiod')::bool, false) or exists (
                select from unnest(k.conkey, k.confkey) u (ours, theirs)
                cross join lateral (values (k.conrelid, u.ours), (k.confrelid, u.theirs)) side (relation, number)
                join pg_attribute a on a.attrelid = side.relation and a.attnum = side.number
                join pg_type t on t.oid = a.atttypid
                cross join coalesce(nullif(t.typbasetype, 0), t.oid) base
                group by u.ours
                having count(distinct base) > 1 and not bool_and(base = any ('{int2, int4, int8}'::regtype[]))
                                                and not bool_and(base = any ('{text, varchar}'::regtype[]))
            )
        )
        from pg_constraint k join pg_class r on r.oid = k.confrelid join pg_namespace n on n.oid = r.relnamespace
        -- A key into a partitioned table is repeated for each partition.
        where k.conrelid = c.oid and k.contype = 'f'
          and not exists (select from pg_constraint p where p.oid = k.conparentid and p.conrelid = c.oid)
        order by k.oid
    )
),
