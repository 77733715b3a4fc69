create table subscribers (
    account text,
    email text check (email like '%@%'),
    name text,
    born date,
    primary key (account, email)
);
