-- The type of each row of `typed`, and the types that it is made of. A domain shares the path of its base type.
layers as (
    select a.attrelid, a.attnum, '{}'::int2[] as path, a.attname as field, a.atttypid as id, a.atttypmod as modifier
    from typed a
    union all
    select l.attrelid, l.attnum, l.path || p.step, coalesce(p.field, l.field), p.id, p.modifier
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
),
types as (
    select a.attrelid, a.attnum, json_build_object(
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
            where (l.attrelid, l.attnum) = (a.attrelid, a.attnum) and t.typtype <> 'd' order by l.path
        )
    ) as value_type
    from typed a join pg_type own on own.oid = a.atttypid
)
