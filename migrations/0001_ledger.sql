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
    -- The original's size, as it was sent.
    bytes bigint not null default 0,
    request jsonb not null,
    options jsonb not null,
    params jsonb not null,
    retry_of uuid,
    removal_of uuid,
    -- The command that runs it in its own process. Null if it is for `serve`.
    owner uuid,
    -- Imports in one lane commit in the order accepted.
    lane text,
    -- Held while the import runs, and once it has completed, until it is removed.
    once_key text,
    -- The secret in events_url. It opens this import's stream, and nothing else.
    events_key uuid not null default gen_random_uuid(),
    -- Where in a trace it was accepted, so that any process can go on with that trace.
    traceparent text,
    -- A digest of the caller's name and key, and one of all that it asked for.
    idempotency_key text,
    fingerprint text,

    status text not null default 'queued'
        check (status in ('queued', 'staging', 'committing', 'finishing', 'completed', 'failed', 'cancelled')),
    -- The end that has been asked for. No work starts after this is set.
    stop text check (stop in ('failed', 'cancelled')),
    -- The end of an ingest's lease on the cutting.
    cutter_until timestamptz,
    -- Both are known once the whole file has been cut.
    total bigint,
    chunks integer,
    duplicates_settled boolean not null default false,
    -- All chunks commit as one work item, in one transaction.
    whole boolean not null default false,
    -- The work items sent to be committed so far.
    dispatched integer not null default 0,
    -- A whole commit reports its progress here, as its tally is not visible until it ends.
    whole_progress bigint not null default 0,
    -- A whole commit has gone through, so it is too late to cancel.
    sealed boolean not null default false,
    -- Until the purge has removed its chunks.
    staging_kept boolean not null default true,

    tally jsonb not null default '{}',
    warnings jsonb not null default '[]',
    waiting jsonb,
    -- When the present wait began, or else the last one ended, and the milliseconds of past waits by reason.
    waiting_at timestamptz,
    waits jsonb not null default '{}',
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

-- Many statements start or end a wait, so they are timed here. A wait is noticed late, and counts from the last move.
create function longshore.time_wait() returns trigger language plpgsql as $$
declare
    reason text := old.waiting ->> 'reason';
begin
    if reason is null then
        new.waiting_at := greatest(old.updated_at, old.waiting_at);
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
create trigger time_wait before update on longshore.imports for each row
    when (old.finished_at is null
          and old.waiting ->> 'reason' is distinct from case when new.finished_at is null then new.waiting ->> 'reason' end)
    execute function longshore.time_wait();

create index imports_open on longshore.imports (created_at, id) where finished_at is null;
create index imports_lane on longshore.imports (lane, created_at, id) where finished_at is null;
create unique index imports_once on longshore.imports (once_key) where once_key is not null;
create unique index imports_idempotency on longshore.imports (idempotency_key) where idempotency_key is not null;
create index imports_client_open on longshore.imports (client) where finished_at is null;
create index imports_original on longshore.imports (original);
create index imports_staging_kept on longshore.imports (status, finished_at)
    where staging_kept and finished_at is not null;
create index imports_expiring on longshore.imports (finished_at) where not staging_kept and once_key is null;

-- One for each filter of the listing, alone and within a client. The listing's SQL spells out their first columns.
create index imports_by_time on longshore.imports (created_at, id);
create index imports_by_client on longshore.imports (client, created_at, id);
create index imports_by_target on longshore.imports (target, created_at, id);
create index imports_by_status on longshore.imports (status, created_at, id);
create index imports_by_client_target on longshore.imports ((target || ' ' || client), created_at, id);
create index imports_by_client_status on longshore.imports ((status || ' ' || client), created_at, id);

-- The audit log.
create table longshore.events (
    id uuid primary key,
    created_at timestamptz not null,
    type text not null,
    -- Null for what Longshore did itself.
    actor text,
    -- Who may read it, besides the admin.
    client text not null,
    target text,
    import_id uuid,
    detail jsonb not null
);
create index events_by_time on longshore.events (created_at, id);
create index events_by_client on longshore.events (client, created_at, id);
create index events_by_target on longshore.events (target, created_at, id);
create index events_by_type on longshore.events (type, created_at, id);
create index events_by_import on longshore.events ((import_id::text), created_at, id);
create index events_by_client_target on longshore.events ((target || ' ' || client), created_at, id);
create index events_by_client_type on longshore.events ((type || ' ' || client), created_at, id);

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
    constraint_name text,
    -- The option that the message names.
    remedy text,
    primary key (import_id, index)
);

-- What `returning` reports.
create table longshore.results (
    import_id uuid,
    index bigint,
    outcome text not null,
    -- A JSON object.
    columns text not null,
    primary key (import_id, index)
);

create table longshore.outbox (
    id bigint generated always as identity primary key,
    letter jsonb not null,
    -- A letter that a queue refuses is tried again later.
    attempts integer not null default 0,
    due_at timestamptz not null default now(),
    -- When an event that has been put off was first due, so that the lag goes on showing it.
    late_since timestamptz
);
create index outbox_due on longshore.outbox (due_at, id);

-- One for each AMQP request that waits for its import's end, when it moves to the outbox.
create table longshore.replies (
    import_id uuid,
    id bigint generated always as identity,
    reply_to jsonb not null,
    primary key (import_id, id)
);

-- AMQP requests that cannot be taken yet, and would hold up other clients' if they stayed on the queue.
create table longshore.parked (
    client text,
    id bigint generated always as identity,
    token_hash bytea not null,
    message_id text not null,
    correlation_id text,
    reply_to text,
    traceparent text,
    body bytea not null,
    due_at timestamptz not null default now(),
    primary key (client, id)
);

-- Objects in the store that no import owns: uploads under way, and whatever is to be deleted.
create table longshore.uploads (
    id uuid primary key,
    in_process boolean not null default false,
    expires_at timestamptz not null
);
create index uploads_expiring on longshore.uploads (expires_at);

-- Requests that are still uploading. Their ingests keep moving the expiry.
create table longshore.claims (
    import_id uuid primary key,
    client text not null,
    idempotency_key text,
    expires_at timestamptz not null
);
create index claims_client on longshore.claims (client);
create index claims_idempotency on longshore.claims (idempotency_key);

create table longshore.tokens (
    id uuid primary key,
    -- SHA-256. The token itself is never stored.
    hash bytea not null unique,
    client text not null,
    targets text[] not null,
    params jsonb not null,
    created_at timestamptz not null default now(),
    expires_at timestamptz,
    revoked_at timestamptz
);

-- The attachments that came with an original. They lie end to end in one object beside it.
create table longshore.parts (
    original uuid,
    name text,
    start bigint not null,
    bytes bigint not null,
    sha256 bytea not null,
    extension text not null,
    primary key (original, name)
);

-- A target's store for attachments, and the columns that hold keys in it.
create table longshore.shelves (
    id bytea primary key,
    target text not null,
    store text not null,
    holders jsonb not null,
    -- An import that writes to one of these brings the next sweep forward.
    tables text[] not null,
    due_at timestamptz not null
);

create table longshore.objects (
    -- Of the shelf, the client, the params and the content.
    digest bytea primary key,
    shelf bytea not null,
    key text not null,
    -- It is not swept while one of these imports runs.
    claimed_by uuid[] not null
);
create index objects_shelf on longshore.objects (shelf);

-- Objects that are to be deleted from a target's store.
create table longshore.discards (
    key text primary key,
    store text not null,
    deleted_once boolean not null default false,
    due_at timestamptz not null
);
create index discards_due on longshore.discards (due_at);

create table longshore.processes (
    id uuid primary key,
    report jsonb not null,
    seen_at timestamptz not null,
    started_at timestamptz not null default now()
);

-- Records dealt with in each step of time. A server process runs one transaction at once, so its row is never contended.
create table longshore.throughput (
    step bigint,
    backend integer,
    staged bigint not null,
    committed bigint not null,
    primary key (step, backend)
) with (fillfactor = 50);

-- Evaluates an expression of `v` for each value. Where any is refused, `errors` has an entry for every value.
create function longshore.read_values(
    vals anyarray, expression text, keep boolean, as_role text, out texts text[], out errors text[]
) language plpgsql as $$
declare
    half integer := cardinality(vals) / 2;
    front record;
    back record;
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
        front := longshore.read_values(vals[:half], expression, keep, as_role);
        back := longshore.read_values(vals[half + 1:], expression, keep, as_role);
        texts := case when keep then front.texts || back.texts end;
        errors := coalesce(front.errors, array_fill(null::text, array[half]))
            || coalesce(back.errors, array_fill(null::text, array[cardinality(vals) - half]));
    end if;
end $$;
