-- Of the table `c`. It holds names and no numbers of objects or columns, which a dump and restore would change.
md5(concat(
    c.relhasrules, c.relrowsecurity,
    (select string_agg(
                concat_ws(' ', a.attname, t.typnamespace::regnamespace, t.typname, a.atttypmod, a.attgenerated, a.attidentity),
                ',' order by a.attnum)
     from pg_attribute a join pg_type t on t.oid = a.atttypid
     where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped),
    (select string_agg(distinct array(
                select (select a.attname from pg_attribute a where a.attrelid = c.oid and a.attnum = k.attnum)
                from unnest(x.indkey) with ordinality k (attnum, n) order by k.n
            )::text collate "C", ',')
     from pg_index x where x.indrelid = c.oid and x.indisunique and x.indisvalid)
))
