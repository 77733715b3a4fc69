own as (select * from records where is_own),
-- Where two names have come to mean one row, a number stays with the record that had it under that row's id.
taken as (
    select distinct on (key, number) key, number, index, has_changed
    from records
    where not is_own and key in (select key from own)
    order by key, number, has_changed, staged_at, index
),
held as (select distinct on (key, index) key, index, number from taken order by key, index, has_changed, number),
highest as (select key, max(number) as number from taken group by key),
-- A record keeps the number that it has had with this key. Otherwise it comes after all that have had the key.
numbered as (
    select chunk, place,
           case when key is not null and count(*) over (partition by key, index) > 1 then index end as repeated_index,
           case when key is not null then coalesce(
               held.number,
               coalesce(highest.number, 0) + row_number() over (partition by key, held.number order by index)
           ) end as number
    from own left join held using (key, index) left join highest using (key)
),
