-- A shop: orders hold lines, and each line names a product.
create table customers (
    id integer generated always as identity primary key,
    email text not null
);
create unique index on customers (lower(email));

create table products (
    id integer generated always as identity primary key,
    sku text not null unique,
    name text not null
);

create table orders (
    id bigint generated always as identity primary key,
    number text not null unique,
    customer_id integer not null references customers,
    placed_on date not null,
    ship_city text,
    import_id uuid
);
create index on orders (import_id);

create table order_lines (
    id bigint generated always as identity primary key,
    order_id bigint not null references orders,
    position integer not null,
    product_id integer not null references products,
    quantity integer not null check (quantity > 0),
    unit_price numeric(10, 2) not null,
    unique (order_id, product_id)
);

insert into customers (email) values ('cafe@example.com'), ('office@example.com');
insert into products (sku, name) values ('TEA-1', 'Green tea'), ('MUG-1', 'Mug'), ('POT-1', 'Teapot');
