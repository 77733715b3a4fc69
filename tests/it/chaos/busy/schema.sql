-- Small tables, so that a freed slot soon holds another row.
create table stock (code integer primary key, note text check (note <> 'bad'), import_id uuid);
create table orders (
    tenant integer,
    code integer,
    note text check (note <> 'bad'),
    import_id uuid,
    primary key (tenant, code)
);
create table lines (
    tenant integer,
    code integer,
    sku text,
    note text,
    import_id uuid,
    primary key (tenant, code, sku),
    foreign key (tenant, code) references orders on update cascade
);

-- A row's key, as in stock/7, orders/1/7 and orders/1/7/a.
create function path_of(relation name, r jsonb) returns text language sql immutable
    return concat_ws('/', replace(relation, 'lines', 'orders'), r ->> 'tenant', r ->> 'code', r ->> 'sku');

-- Every write but the application's. The triggers run after it and lock nothing, so they hide no race.
create table trace (
    transaction xid8 default pg_current_xact_id(),
    relation text,
    operation text,
    path text,
    note text,
    import_id uuid
);
create function record_write() returns trigger language plpgsql as $$
begin
    if current_setting('application_name') <> 'application' then
        insert into public.trace (relation, operation, path, note, import_id) values (
            tg_table_name,
            lower(tg_op),
            public.path_of(tg_table_name, coalesce(to_jsonb(old), to_jsonb(new))),
            new.note,
            old.import_id
        );
    end if;
    return null;
end $$;
create trigger record_write after insert or update or delete on stock for each row execute function record_write();
create trigger record_write after insert or update or delete on orders for each row execute function record_write();
create trigger record_write after insert or update or delete on lines for each row execute function record_write();

-- The rows in an import's scope as it ends. One that shows the same version twice was not written in between.
create table endings (transaction xid8 default pg_current_xact_id(), import uuid);
create table remaining (import uuid, path text, version xid, import_id uuid);
create function record_ending(import uuid, params jsonb) returns void language sql as $$
    insert into public.endings (import) values (import);
    insert into public.remaining
        select import, public.path_of('stock', to_jsonb(t)), xmin, import_id
            from public.stock t where not params ? 'tenant' and code < 1000
        union all select import, public.path_of('orders', to_jsonb(t)), xmin, import_id
            from public.orders t where tenant::text = params ->> 'tenant'
        union all select import, public.path_of('lines', to_jsonb(t)), xmin, import_id
            from public.lines t where tenant::text = params ->> 'tenant'
$$;
