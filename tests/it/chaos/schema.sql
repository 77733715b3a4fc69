create table accounts (id integer primary key, amount integer not null check (amount >= 0));
-- No key, so whatever is applied twice stays twice.
create table entries (id integer, amount integer not null check (amount >= 0));

create table exercises (id integer generated always as identity primary key, name text not null unique);
insert into exercises (name) values ('Squat');
create table sessions (
    id bigint generated always as identity primary key,
    user_id integer not null,
    code integer not null,
    minutes integer,
    unique (user_id, code)
);
create table sets (
    id bigint generated always as identity primary key,
    session_id bigint not null references sessions,
    position integer not null,
    exercise_id integer not null references exercises,
    reps integer check (reps >= 0),
    unique (session_id, position)
);

create table finalized (import_id uuid);
create function finalize(import_id uuid, params jsonb) returns void language sql as
    $$ insert into public.finalized values (import_id) $$;

create table writes (what text);
create function count_write() returns trigger language plpgsql as
    $$ begin insert into public.writes values (tg_table_name || ' ' || lower(tg_op)); return null; end $$;
create trigger count_write after insert or update or delete on accounts for each row execute function count_write();
create trigger count_write after insert or update or delete on entries for each row execute function count_write();
create trigger count_write after insert or update or delete on sessions for each row execute function count_write();
create trigger count_write after insert or update or delete on sets for each row execute function count_write();

create view every_row (line) as
    select format('accounts %s = %s', id, amount) from accounts
    union all select format('entries %s = %s', id, amount) from entries
    union all select format('sessions %s/%s = %s', user_id, code, minutes) from sessions
    union all select format('sets %s/%s/%s = %s x %s', user_id, code, position, name, reps)
        from sets join sessions on sessions.id = session_id join exercises on exercises.id = exercise_id;
