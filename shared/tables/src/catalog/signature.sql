-- Of the table `c`.
md5(concat(
    c.relhasrules, c.relrowsecurity,
    (select string_agg(concat_ws(' ', a.attname, a.atttypid, a.atttypmod, a.attgenerated, a.attidentity), ','
                       order by a.attnum)
     from pg_attribute a where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped),
    (select string_agg(distinct x.indkey::text, ',')
     from pg_index x where x.indrelid = c.oid and x.indisunique and x.indisvalid)
))
