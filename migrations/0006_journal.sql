alter table longshore.imports
    add undo_of uuid,
    -- Null if it keeps no journal.
    add journal text check (journal in ('kept', 'expired', 'erased')),
    -- The last undo of it that committed. That undo's rejects are the records that are left to take back.
    add undone_by uuid;

-- What imports changed. A page is numbered just before its transaction commits, so one that depends on another's rows
-- has the higher number.
create table longshore.journal (
    import_id uuid,
    number bigint generated always as identity,
    -- The root rows on the page.
    records integer not null,
    page bytea not null,
    primary key (import_id, number)
);
alter table longshore.journal alter page set storage external;
