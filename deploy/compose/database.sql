-- Runs once, on an empty volume. Longshore's login owns the database, and is no superuser.
\getenv password DATABASE_PASSWORD
create role longshore login password :'password';
create database app owner longshore;
-- Or "$user" would put schema longshore first, where its tables would hide yours of the same name.
alter role longshore set search_path = public;
