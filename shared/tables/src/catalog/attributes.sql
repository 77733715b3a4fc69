-- The columns and index parts of the table $1. Columns are numbered from 0, without the gaps that dropped ones leave.
with recursive
attributes as (
    select a.*, row_number() over (order by a.attnum) - 1 as place
    from pg_attribute a where a.attrelid = $1 and a.attnum > 0 and not a.attisdropped
),
-- The parts of each index that has an expression. `nth` counts its expressions.
parts as (
    select a.attrelid, a.attnum, a.attname, a.atttypmod, a.attcollation, k.source,
           -- An index stores a name as a cstring.
           coalesce(nullif(a.atttypid, 'cstring'::regtype), 'name'::regtype) as atttypid,
           count(*) filter (where k.source = 0) over (partition by a.attrelid order by a.attnum) as nth
    from pg_index x cross join unnest(x.indkey[:x.indnkeyatts - 1]) with ordinality k (source, n)
    join pg_attribute a on a.attrelid = x.indexrelid and a.attnum = k.n
    where x.indrelid = $1 and x.indexprs is not null
),
-- The columns that each expression uses, which only its stored tree tells. 0 is the whole row.
uses as (
    select indexrelid, nth, token[2]::int2 as attnum
    from (
        select indexrelid, token, count(*) filter (where token[1] = '{' and depth = 1) over earlier as nth
        from (
            select x.indexrelid, m.n, m.token,
                   sum(case m.token[1] when '{' then 1 when '}' then -1 else 0 end)
                       over (partition by x.indexrelid order by m.n) as depth
            from pg_index x,
                 regexp_matches(x.indexprs::text, $re$\\.|([{}])|:varattno (\d+)$re$, 'g') with ordinality m (token, n)
            where x.indrelid = $1
        ) tokens
        window earlier as (partition by indexrelid order by n)
    ) numbered
    where token[2] is not null
),
typed as (
    select attrelid, attnum, attname, atttypid, atttypmod, attcollation from attributes
    union all
    select attrelid, attnum, attname, atttypid, atttypmod, attcollation from parts
),
