-- Runs once, on an empty volume. Longshore's login owns the database, and is no superuser.
\getenv password DATABASE_PASSWORD
create role longshore login password :'password';
create database app owner longshore;
