-- Every write but the application's, to each table that can have a journal.
create table audit (transaction xid8 default pg_current_xact_id(), relation text, old jsonb, new jsonb);
create index on audit (transaction);
create function audit() returns trigger language plpgsql as $$
begin
    if current_setting('application_name') <> 'application' then
        insert into public.audit (relation, old, new)
            values ('public.' || tg_table_name, to_jsonb(old), to_jsonb(new));
    end if;
    return null;
end $$;
do $$
declare
    name text;
begin
    foreach name in array '{accounts, exercises, sessions, sets, stock, orders, lines, regions, clubs, members}'::text[] loop
        execute format(
            'create trigger audit after insert or update or delete on %I for each row execute function audit()', name);
    end loop;
end $$;

-- A write is an import's only if its transaction also stored a page of that import's journal.
create table pages (import uuid, transaction xid8 default pg_current_xact_id(), primary key (import, transaction));
create function note_page() returns trigger language plpgsql as
    $$ begin insert into public.pages (import) values (new.import_id) on conflict do nothing; return null; end $$;
create trigger note_page after insert on longshore.journal for each row execute function note_page();
