-- The first limit on this login's connections that has been reached, in words.
with sessions as (select datid, usesysid from pg_stat_activity where datid is not null and usesysid is not null)
select format('%s (%s)', name, most)
from pg_roles r, pg_database d, lateral (values
    ('max_connections',
     current_setting('max_connections')::int - case when r.rolsuper then 0 else
         current_setting('superuser_reserved_connections')::int
         + coalesce(current_setting('reserved_connections', true)::int, 0) end,
     (select count(*) from sessions)),
    ('the login''s CONNECTION LIMIT', case when not r.rolsuper then r.rolconnlimit end,
     (select count(*) from sessions where usesysid = r.oid)),
    ('the database''s CONNECTION LIMIT', case when not r.rolsuper then d.datconnlimit end,
     (select count(*) from sessions where datid = d.oid))
) limits (name, most, used)
where r.rolname = session_user and d.datname = current_database() and most between 0 and used
limit 1
