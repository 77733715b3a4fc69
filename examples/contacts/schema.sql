-- As a web framework makes it: the application, not the database, sets the defaults and the timestamps.
create table companies (
    id bigserial primary key,
    name varchar not null,
    discarded_at timestamp(6)
);
create index on companies (name);

create table contacts (
    id bigserial primary key,
    account_id bigint not null,
    email varchar not null,
    first_name varchar not null,
    last_name varchar not null,
    phone varchar not null,
    source varchar,
    owner varchar,
    company_id bigint references companies,
    created_at timestamp(6) not null,
    updated_at timestamp(6) not null
);
create unique index on contacts (account_id, lower(email));
