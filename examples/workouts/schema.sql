-- A training log: sessions hold exercises, which hold sets. Names resolve against a catalog.
create table exercises (
    id integer generated always as identity primary key,
    name text not null,
    placeholder boolean not null default false
);
create unique index on exercises (lower(name));

create table exercise_synonyms (
    synonym text primary key check (octet_length(synonym) <= 160),
    exercise_id integer not null references exercises
);
create index on exercise_synonyms (lower(synonym));

-- The byte limit reaches exercises.name only through this trigger.
create function mirror_name() returns trigger language plpgsql as $$
begin
    insert into public.exercise_synonyms values (new.name, new.id);
    return null;
end $$;
create trigger mirror_name after insert on exercises for each row execute function mirror_name();

create table sessions (
    id bigint generated always as identity primary key,
    user_id integer not null,
    external_id text not null,
    title text,
    performed_at timestamptz,
    import_id uuid,
    unique (user_id, external_id)
);
create index on sessions (import_id);

create table session_exercises (
    id bigint generated always as identity primary key,
    session_id bigint not null references sessions on delete cascade,
    position integer not null,
    exercise_id integer not null references exercises,
    unique (session_id, position)
);

create table sets (
    id bigint generated always as identity primary key,
    session_exercise_id bigint not null references session_exercises on delete cascade,
    position integer not null,
    reps integer check (reps >= 0),
    weight_kg numeric(6, 2),
    unique (session_exercise_id, position)
);

create table user_stats (user_id integer primary key, sets bigint not null, refreshes integer not null);

create function refresh_stats(import_id uuid, params jsonb) returns void language sql as $$
    insert into public.user_stats as stats
    select (params ->> 'user_id')::integer, count(*), 1
    from public.sessions s
    join public.session_exercises e on e.session_id = s.id
    join public.sets on sets.session_exercise_id = e.id
    where s.user_id = (params ->> 'user_id')::integer
    on conflict (user_id) do update set sets = excluded.sets, refreshes = stats.refreshes + 1
$$;

insert into exercises (name) values ('Squat'), ('Bench Press'), ('Deadlift');
insert into exercise_synonyms values ('스쿼트', 1), ('Bench', 2);
