-- An upload that has a client is held for it until it expires, to be previewed and imported any number of times.
alter table longshore.uploads add client text, add filename text, add bytes bigint;
create index uploads_held on longshore.uploads (client, expires_at) where client is not null;

alter table longshore.imports
    -- The import whose rejects its file holds, fixed.
    add repair_of uuid,
    -- Of the names of its file's fields, by which its mapping is found again.
    add fields_digest text;
create index imports_follow_ups on longshore.imports (coalesce(removal_of, undo_of, repair_of))
    where coalesce(removal_of, undo_of, repair_of) is not null;
create index imports_by_fields on longshore.imports (fields_digest, client, target, created_at)
    where fields_digest is not null;
