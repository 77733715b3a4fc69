alter table longshore.imports
    add undo_of uuid,
    -- Null if it keeps no journal.
    add journal text check (journal in ('kept', 'expired', 'erased')),
    -- The last undo of it that committed. That undo's rejects are the records that are left to take back.
    add undone_by uuid,
    -- An undo of it has committed with no reject.
    add undone boolean not null default false,
    -- Until its pages have been deleted, which comes after its journal has ceased to be 'kept'.
    add pages_kept boolean not null default false,
    -- The once_key that a removal or an undo released. It is taken again if an undo brings the rows back.
    add released_once text;

create index imports_journal_kept on longshore.imports (finished_at) where journal = 'kept' and finished_at is not null;
create index imports_journal_gone on longshore.imports (finished_at) where journal <> 'kept' and pages_kept;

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

-- The attachments whose keys are among a page's old values. None is swept while it is listed here.
create table longshore.journal_objects (
    import_id uuid,
    number bigint,
    key text,
    shelf bytea not null,
    primary key (import_id, number, key)
);
create index journal_objects_key on longshore.journal_objects (key);
create index objects_key on longshore.objects (key);
