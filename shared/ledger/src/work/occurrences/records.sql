-- The records of import $1 and of the family of $2, each with the key that it has now.
with chunks as not materialized (
    select * from longshore.occurrences where import_id = $1 or family = $2
),
-- A name that had no row when one chunk was staged may have had one by the next.
changed as materialized (
    select distinct on (digest) digest, latest
    from (
        select digest, first_value(digest) over (partition by spelling order by staged_at desc) as latest
        from chunks, unnest(digests, spellings) u (digest, spelling)
        where spellings is not null and digest is not null
    ) spelt
    where digest <> latest
    order by digest, latest
),
records as (
    select import_id = $1 as is_own, chunk, place, index, number, staged_at,
           coalesce(latest, digest) as key, latest is not null as has_changed
    from chunks
    cross join unnest(indexes, digests, numbers) with ordinality u (index, digest, number, place)
    left join changed using (digest)
),
