numbered as (
    select chunk, place, null::bigint as repeated_index,
           case when key is not null then row_number() over (partition by key order by index) end as number
    from records
),
