-- The airports in airports.csv are made up. Two of its records are bad on purpose.
create table airports (
    code         char(3) primary key,
    name         text not null,
    latitude     double precision not null check (latitude between -90 and 90),
    longitude    double precision not null check (longitude between -180 and 180),
    elevation_ft integer,
    opened       date,
    scheduled    boolean not null default false
);
