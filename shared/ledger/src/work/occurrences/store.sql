by_chunk as (
    select chunk, array_agg(number order by place) as numbers, min(repeated_index) as repeated_index
    from numbered group by chunk
),
stored as (
    update longshore.occurrences o set numbers = by_chunk.numbers, family = $3
    from by_chunk where o.import_id = $1 and o.chunk = by_chunk.chunk
    returning repeated_index
)
select min(repeated_index) from stored
