-- A token for one import from a browser. It holds only while its maker's token does.
create table longshore.tickets (
    id uuid primary key,
    -- Both are SHA-256.
    hash bytea not null unique,
    maker_hash bytea not null,
    target text not null,
    params jsonb not null,
    options jsonb not null,
    meta jsonb not null,
    max_bytes bigint,
    expires_at timestamptz not null
);
create index tickets_expiry on longshore.tickets (expires_at);

alter table longshore.imports add ticket uuid;
create index imports_by_ticket on longshore.imports (ticket) where ticket is not null;

create table longshore.webhooks (
    name text primary key,
    url text not null,
    -- Each filter is null if it lets all events through.
    targets text[],
    client text,
    types text[],
    created_at timestamptz not null default now()
);

-- A webhook has one that never expires, and for a while those that it replaced.
create table longshore.webhook_secrets (
    webhook text references longshore.webhooks on delete cascade,
    secret bytea,
    expires_at timestamptz,
    primary key (webhook, secret)
);

-- The webhooks' outbox: an event for one of them, written in the transaction that ends its import.
create table longshore.deliveries (
    id uuid primary key default gen_random_uuid(),
    webhook text not null references longshore.webhooks on delete cascade,
    event_id text not null,
    import_id uuid not null,
    type text not null,
    body text not null,
    created_at timestamptz not null default now(),
    -- Null once it is delivered or given up. While an attempt runs, when that is taken to have died.
    due_at timestamptz default now(),
    -- Those begun since it was made, or last asked for again.
    attempts integer not null default 0,
    -- Why the last attempt failed, if it did.
    error text
);
create index deliveries_due on longshore.deliveries (webhook, due_at) where due_at is not null;
create index deliveries_given_up on longshore.deliveries (webhook) where due_at is null and error is not null;
create index deliveries_ended on longshore.deliveries (created_at) where due_at is null;

create table longshore.delivery_attempts (
    delivery uuid not null references longshore.deliveries on delete cascade,
    webhook text not null,
    attempt integer not null,
    at timestamptz not null default clock_timestamp(),
    status integer,
    error text,
    duration_ms integer not null
);
create index delivery_attempts_of on longshore.delivery_attempts (delivery);
create index delivery_attempts_recent on longshore.delivery_attempts (webhook, at);
