-- Evaluates an expression of `v` for each value. Where any is refused, `errors` has an entry for every value.
create or replace function longshore.read_values(
    vals anyarray, expression text, keep boolean, as_role text, out texts text[], out errors text[]
) language plpgsql as $$
declare
    half integer := cardinality(vals) / 2;
    front record;
    back record;
    context text;
begin
    -- An exception takes the role back too, so the calls below can see this schema.
    if as_role is not null then
        perform set_config('role', as_role, true);
    end if;
    execute format(
        case when keep then 'select array_agg((%s)::text) from unnest($1) u (v)'
             else 'select case when count(%s) < 0 then array[''''] end from unnest($1) u (v)' end,
        expression
    ) into texts using vals;
    if as_role is not null then
        set local role to default;
    end if;
exception when others then
    get stacked diagnostics context = pg_exception_context;
    if split_part(context, chr(10), 1) ~ '\mRAISE\M' then
        -- A domain's check may call a function that raises any SQLSTATE, an outage's too.
        null;
    elsif left(sqlstate, 2) in ('42', '3F') and sqlstate <> '42501' then
        -- Some input functions report bad input as a syntax error or an internal one.
        -- A value such as a regclass may name what does not exist. If the expression does, this raises again.
        execute format('select count(%s) from unnest($1) u (v)', expression) using vals[:0];
    elsif left(sqlstate, 2) not in ('21', '22', '23', '25', '38', '54', 'P0', '0A') and sqlstate <> 'XX000' then
        -- 21 is a subquery with several rows, 25 a write while read-only, and 38 an error in another language.
        raise;
    end if;
    if half = 0 then
        texts := array[null];
        errors := array[sqlerrm];
    else
        front := longshore.read_values(vals[:half], expression, keep, as_role);
        back := longshore.read_values(vals[half + 1:], expression, keep, as_role);
        texts := case when keep then front.texts || back.texts end;
        errors := coalesce(front.errors, array_fill(null::text, array[half]))
            || coalesce(back.errors, array_fill(null::text, array[cardinality(vals) - half]));
    end if;
end $$;
