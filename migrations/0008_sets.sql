-- A set's, in place of `lane`: one for each of its targets that is ordered. Null unless the import is a set, or its undo.
alter table longshore.imports add lanes text[];
create index imports_lanes on longshore.imports (created_at, id) where lanes is not null and finished_at is null;

-- In a set, the number of the chunk's file.
alter table longshore.chunks add file integer;

-- The files of a set that share a target. They are numbered in the order in which they commit, as files and chunks are.
create table longshore.runs (
    import_id uuid,
    number integer,
    target text not null,
    -- The first of the runs whose tables refer to each other, or else its own number.
    unit integer not null,
    -- Its unit commits in one transaction, as the work item of the unit's first chunk.
    is_whole boolean not null,
    -- The runs that it waits for.
    after integer[] not null,
    -- It has no key.
    appends boolean not null,
    -- Its target's own, where the set has none.
    max_rejects jsonb,
    -- Both are known once the whole set has been cut.
    first_chunk integer not null default 0,
    chunks integer not null default 0,
    options text not null,
    plan text not null,
    primary key (import_id, number)
);

-- A reject of a set has its file's number in the bits of `rejects.index` from the 40th up.
create table longshore.files (
    import_id uuid,
    number integer,
    run integer not null,
    name text not null,
    -- These three are known once the whole set has been cut.
    first_chunk integer not null default 0,
    chunks integer not null default 0,
    records bigint,
    tally jsonb not null default '{}',
    -- Its place in the original, its options and its layout.
    reading text not null,
    primary key (import_id, number)
) with (fillfactor = 70);

-- Digests of the values by which other records of a set may name a rejected one. They go with its staging.
create table longshore.rejected_keys (
    import_id uuid,
    digest uuid,
    file integer,
    index bigint,
    line bigint,
    primary key (import_id, digest, file, index)
);
