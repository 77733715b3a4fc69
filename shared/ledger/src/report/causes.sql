-- The $3 largest causes among the first $2 rejects of import $1 from index $4 to $5. A file's number starts at bit $6.
with places as (
    select file, code, place, constraint_name, remedy, count(*), max(index) as last,
           (array_agg(index order by index))[:3] as examples
    from (
        select index, index >> $6 as file, code collate "C", place collate "C", constraint_name collate "C",
               remedy collate "C"
        from longshore.rejects where import_id = $1 and index >= $4 and index < $5 order by index limit $2
    ) first
    group by file, code, place, constraint_name, remedy
), causes as (
    -- A step of its own, as the pattern is too slow to run for every reject.
    select (select run from longshore.files where import_id = $1 and number = file) as run,
           code, regexp_replace(place, '[[][0-9]+]', '[]', 'g') as place, constraint_name, remedy,
           sum(count) filter (where index = examples[1]) as count, max(last) as last,
           (array_agg(index order by index))[:3] as examples
    from places, unnest(examples) index
    group by 1, 2, 3, 4, 5
), shown as (
    select (select target from longshore.runs where import_id = $1 and number = run) as target,
           code, place as "column", constraint_name as "constraint", remedy as options, count, examples[1] as first,
           (
               select json_agg(json_build_object(
                   'file', (select name from longshore.files where import_id = $1 and number = index >> $6),
                   'index', index % (1::bigint << $6), 'line', line, 'message', message
               ) order by index)
               from longshore.rejects where import_id = $1 and index = any (examples)
           ) as examples
    from (select * from causes order by count desc, examples[1] limit $3) largest
)
select json_build_object(
    'items', (select coalesce(json_agg(shown order by count desc, first), '[]') from shown),
    'counted', coalesce(sum(count), 0),
    'more', count(*) > $3 or exists (
        select from longshore.rejects where import_id = $1 and index > (select max(last) from causes) and index < $5
    )
) from causes
