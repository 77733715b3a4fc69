#variable_conflict use_column
DECLARE
    given refcursor := 'longshore_rows';
    i record;
    caught text[] := '{{}}';
    detail text;
    table_name text;
    column_name text;
    constraint_name text;
    context text;
BEGIN
    LOOP
        FETCH given INTO i;
        EXIT WHEN NOT FOUND;
        BEGIN
            {write}
        EXCEPTION WHEN OTHERS OR assert_failure THEN
            -- Conflicts, and faults of the server's own.
            IF left(sqlstate, 2) IN ('08', '25', '40', '53', '55', '57', '58', 'XX') THEN
                RAISE;
            END IF;
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, table_name = TABLE_NAME, column_name = COLUMN_NAME,
                constraint_name = CONSTRAINT_NAME, context = PG_EXCEPTION_CONTEXT;
            caught := caught || json_build_object(
                'n', i.n, 'sqlstate', sqlstate, 'message', sqlerrm, 'detail', nullif(left(detail, 1000), ''),
                'table', nullif(table_name, ''), 'column', nullif(column_name, ''), 'constraint', nullif(constraint_name, ''),
                'origin', left(split_part(context, E'\n', 1), 300)
            )::text;
        END;
    END LOOP;
    PERFORM set_config('longshore.caught', '[' || array_to_string(caught, ',') || ']', true);
END
