-- The table $1 as JSON. Columns are numbered from 0, without the gaps that dropped ones leave.
with recursive
attributes as (
    select a.*, row_number() over (order by a.attnum) - 1 as place
    from pg_attribute a where a.attrelid = $1 and a.attnum > 0 and not a.attisdropped
),
-- Each column's type and the types that it is made of. A domain shares the path of its base type.
layers as (
    select a.attnum, '{}'::int2[] as path, a.attname as field, a.atttypid as id, a.atttypmod as modifier
    from attributes a
    union all
    select l.attnum, l.path || p.step, coalesce(p.field, l.field), p.id, p.modifier
    from layers l join pg_type t on t.oid = l.id
    cross join lateral (
        select '{}'::int2[], null::name, t.typbasetype, t.typtypmod where t.typtype = 'd'
        union all
        select '{1}', null, t.typelem, l.modifier where t.typtype <> 'd' and t.typcategory = 'A' and t.typelem <> 0
        union all
        select '{1}', null, r.rngsubtype, -1 from pg_range r
        where t.typtype in ('r', 'm') and t.oid in (r.rngtypid, r.rngmultitypid)
        union all
        select array[f.attnum], f.attname, f.atttypid, f.atttypmod from pg_attribute f
        where t.typtype = 'c' and f.attrelid = t.typrelid and f.attnum > 0 and not f.attisdropped
    ) p (step, field, id, modifier)
)
select json_build_object(
    'partitioned', c.relkind = 'p',
    'has_rules_or_policies', c.relhasrules or c.relrowsecurity,
    'has_volatile_check', exists (
        select from pg_constraint k
        join pg_depend d on d.classid = 'pg_constraint'::regclass and d.objid = k.oid
        join pg_proc p on d.refclassid = 'pg_proc'::regclass and p.oid = d.refobjid
        where p.provolatile = 'v'
          and (k.conrelid = any (array(select relid::oid from pg_partition_tree(c.oid)) || c.oid)
               or k.contypid = any (array(select id from layers)))
    ),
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
            'value_type', json_build_object(
                'sql', format_type(a.atttypid, a.atttypmod),
                'is_domain', own.typtype = 'd',
                'loose_collation', (select o.oid::regcollation::text from pg_collation o
                                    where o.oid = a.attcollation and not o.collisdeterministic),
                'layers', array(
                    select json_build_object(
                        'name', json_build_object('schema', n.nspname, 'name', t.typname),
                        'depth', cardinality(l.path),
                        'field', l.field,
                        'form', t.typtype::text,
                        'category', t.typcategory::text,
                        'modifier', l.modifier,
                        'operator_schema', coalesce((
                            select p.nspname from pg_operator o join pg_namespace p on p.oid = o.oprnamespace
                            where o.oprname = '=' and o.oprleft = t.oid and o.oprright = t.oid limit 1
                        ), 'pg_catalog')
                    )
                    from layers l join pg_type t on t.oid = l.id join pg_namespace n on n.oid = t.typnamespace
                    where l.attnum = a.attnum and t.typtype <> 'd' order by l.path
                )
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
