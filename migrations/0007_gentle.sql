alter table longshore.imports
    -- Why no more of its work may start, in the form of `waiting`.
    add hold jsonb,
    -- When it was last held.
    add held_at timestamptz,
    -- The work items that consumers did not start, for a hold or for lack of a batch: chunks, or 0 for a single transaction.
    add handed_back integer[] not null default '{}',
    -- Under max_rate: the time that the chunks dispatched so far have used up.
    add paced_until timestamptz,
    -- Some of its batches have been lost, and an ingest has yet to send their chunks again.
    add restaging boolean not null default false;

-- A hold is timed as any other wait, and outranks it.
create or replace function longshore.time_wait() returns trigger language plpgsql as $$
declare
    reason text := coalesce(old.hold, old.waiting) ->> 'reason';
begin
    if reason is null then
        new.waiting_at := case when new.hold is null then greatest(old.updated_at, old.waiting_at) else clock_timestamp() end;
    else
        new.waiting_at := coalesce(new.finished_at, clock_timestamp());
        new.waits := old.waits || jsonb_build_object(
            reason,
            coalesce((old.waits ->> reason)::bigint, 0)
                + greatest(floor(1000 * extract(epoch from new.waiting_at - old.waiting_at)), 0)::bigint
        );
    end if;
    return new;
end $$;
create or replace trigger time_wait before update on longshore.imports for each row
    when (old.finished_at is null
          and coalesce(old.hold, old.waiting) ->> 'reason'
              is distinct from case when new.finished_at is null then coalesce(new.hold, new.waiting) ->> 'reason' end)
    execute function longshore.time_wait();

-- The batches that can be made again from their originals. They pass through no WAL, and a crash or a failover empties
-- the table. The others stay in longshore.staging.
create unlogged table longshore.staging_cache (like longshore.staging including all);

-- For the chunks that a prescan may serve. Nothing is lost with them but time.
create unlogged table longshore.prescans (
    import_id uuid,
    number integer,
    -- The columns that the digests cover, as places in the plan's table.
    columns integer[] not null,
    -- For each record: 8 bytes for its key, and 8 for its key and values.
    digests bytea not null,
    -- A byte for each record, once the table has been read. Empty if that was not worth it.
    standings bytea,
    scanned_at timestamptz,
    primary key (import_id, number)
);
alter table longshore.prescans alter digests set storage external;
