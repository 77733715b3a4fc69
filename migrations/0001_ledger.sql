-- Longshore's own tables. Each has a primary key, so a publication FOR ALL TABLES does not block its writes.
-- None has a foreign key to imports: every chunk would then lock the import's row.

create table longshore.targets (
    name text primary key,
    version integer not null,
    -- Null once deleted: the row stays so that versions never repeat.
    definition json,
    -- The TOML as it was written, if it was.
    source text,
    updated_at timestamptz not null default now()
);

create table longshore.imports (
    id uuid primary key,
    -- Rises with every change that subscribers may hear of.
    revision bigint not null default 1,
    client text not null,
    target text not null,
    target_version integer,
    filename text,
    -- In the store. A retry shares it, and a removal has none.
    original uuid,
    request jsonb not null,
    options jsonb not null,
    params jsonb not null,
    retry_of uuid,
    removal_of uuid,
    -- Imports in one lane commit in the order accepted.
    lane text,
    -- Held while the import runs, and once it has completed, until it is removed.
    once_key text,

    status text not null default 'queued'
        check (status in ('queued', 'staging', 'committing', 'finishing', 'completed', 'failed', 'cancelled')),
    -- The end that has been asked for. No work starts after this is set.
    stop text check (stop in ('failed', 'cancelled')),
    cutter_until timestamptz,
    -- Both are known once the whole file has been cut.
    total bigint,
    chunks integer,
    duplicates_settled boolean not null default false,
    whole boolean not null default false,
    dispatched integer not null default 0,
    -- A whole commit reports its progress here, as its tally is not visible until it ends.
    whole_progress bigint not null default 0,
    -- A whole commit has gone through, so it is too late to cancel.
    sealed boolean not null default false,
    staging_kept boolean not null default true,

    tally jsonb not null default '{}',
    warnings jsonb not null default '[]',
    waiting jsonb,
    error jsonb,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    -- The last sign of life, for the safety net.
    moved_at timestamptz not null,
    committing_at timestamptz,
    finished_at timestamptz,
    check ((finished_at is not null) = (status in ('completed', 'failed', 'cancelled'))),
    check (not (sealed and stop is not null))
) with (fillfactor = 70);

create index imports_open on longshore.imports (created_at, id) where finished_at is null;
create index imports_lane on longshore.imports (lane, created_at, id) where finished_at is null;
create unique index imports_once on longshore.imports (once_key) where once_key is not null;
create index imports_original on longshore.imports (original);
create index imports_staging_kept on longshore.imports (status, finished_at)
    where staging_kept and finished_at is not null;
create index imports_expiring on longshore.imports (finished_at) where not staging_kept and once_key is null;

-- Apart from imports, whose rows change often. As text, because jsonb refuses some of what a header can hold.
create table longshore.plans (
    import_id uuid primary key,
    plan text not null,
    layout text
);

create table longshore.chunks (
    import_id uuid,
    number integer,
    committed boolean not null default false,
    -- The places, within the chunk, of records that a later one replaces.
    superseded integer[] not null default '{}',
    primary key (import_id, number)
) with (fillfactor = 70);

-- Logged: a crash would empty an unlogged table while the ledger still said "staged".
create table longshore.staging (
    import_id uuid,
    number integer,
    key_digests bytea not null,
    -- The first digest and the last, if each is above the one before.
    rising_span bytea,
    batch bytea not null,
    primary key (import_id, number)
);
alter table longshore.staging alter key_digests set storage external, alter rising_span set storage plain,
    alter batch set storage external;

-- Written with each piece of work. A coordinator moves them into the import's own tally.
create table longshore.tallies (
    import_id uuid,
    id bigint generated always as identity,
    tally jsonb not null,
    primary key (import_id, id)
);

-- The consumers that have begun a piece of repeated work and not finished it.
create table longshore.attempts (
    import_id uuid,
    work text,
    consumer uuid,
    primary key (import_id, work, consumer)
);

-- The record itself is read from the original when asked for.
create table longshore.rejects (
    import_id uuid,
    index bigint,
    line bigint,
    code text not null,
    place text,
    message text not null,
    primary key (import_id, index)
);

create table longshore.outbox (
    id bigint generated always as identity primary key,
    letter jsonb not null,
    created_at timestamptz not null default now()
);

-- Objects in the store that no import owns: uploads under way, and whatever is to be deleted.
create table longshore.uploads (
    id uuid primary key,
    expires_at timestamptz not null
);
create index uploads_expiring on longshore.uploads (expires_at);

create table longshore.processes (
    id uuid primary key,
    report jsonb not null,
    seen_at timestamptz not null
);

-- Evaluates an expression of `v` for each value. Where any is refused, `errors` has an entry for every value.
create function longshore.read_values(vals anyarray, expression text, keep boolean, out texts text[], out errors text[])
language plpgsql as $$
declare
    half integer := cardinality(vals) / 2;
    front record;
    back record;
begin
    execute format(
        case when keep then 'select array_agg((%s)::text) from unnest($1) u (v)'
             else 'select case when count(%s) < 0 then array[''''] end from unnest($1) u (v)' end,
        expression
    ) into texts using vals;
exception when others then
    -- Some input functions report bad input as a syntax error or an internal one.
    if left(sqlstate, 2) in ('42', '3F') and sqlstate <> '42501' then
        -- A value such as a regclass may name what does not exist. If the expression does, this raises again.
        execute format('select count(%s) from unnest($1) u (v)', expression) using vals[:0];
    elsif left(sqlstate, 2) not in ('22', '23', '54', 'P0', '0A') and sqlstate <> 'XX000' then
        raise;
    end if;
    if half = 0 then
        texts := array[null];
        errors := array[sqlerrm];
    else
        front := longshore.read_values(vals[:half], expression, keep);
        back := longshore.read_values(vals[half + 1:], expression, keep);
        texts := case when keep then front.texts || back.texts end;
        errors := coalesce(front.errors, array_fill(null::text, array[half]))
            || coalesce(back.errors, array_fill(null::text, array[cardinality(vals) - half]));
    end if;
end $$;
