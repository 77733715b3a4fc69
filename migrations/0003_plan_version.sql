-- The version of the import's plan, layout, options and kind. A process leaves alone what is newer than its own.
alter table longshore.imports add plan_version integer not null default 1;
