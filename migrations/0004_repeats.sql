-- Under `newer`: each record's version, as a length and then bytes that sort as the versions do.
alter table longshore.staging add ranks bytea, alter ranks set storage external;

-- Under `occurrence`: a chunk's keys and their numbers, with an element for each record.
-- They outlast staging, as rejects that come back are numbered by them.
create table longshore.occurrences (
    import_id uuid,
    chunk integer,
    staged_at timestamptz not null default clock_timestamp(),
    -- The imports that its records were first rejected from. Empty in an ordinary file.
    originals uuid[] not null,
    -- The places in the original.
    indexes bigint[] not null,
    -- Of the rest of the key. Null for a record that does not count.
    digests uuid[] not null,
    -- Where the key has lookups: of the key with names in place of ids, which creating a row does not change.
    spellings uuid[],
    -- Null until the whole file has been numbered.
    numbers bigint[],
    -- The original, once the numbers hold for it and for all its rejects. A dry run of rejects has none.
    family uuid,
    primary key (import_id, chunk)
);
alter table longshore.occurrences alter digests set storage external, alter spellings set storage external;
create index occurrences_family on longshore.occurrences (family);
