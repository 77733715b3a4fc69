//! Several files as one import.

mod archives;
mod commands;
mod cycles;
mod mirrors;
mod order;
mod rejects;
mod stored;
mod whole;

use longshore_tests::{Import, zip};

/// Children sort before their parents, so an order by name would fail.
const SHOP: &str = "
    create table users (id integer primary key, email text not null unique check (email like '%@%'));
    create table products (id integer primary key, name text);
    create table orders (id integer primary key, user_id integer not null references users);
    create table lines (order_id integer references orders, product_id integer references products,
        quantity integer check (quantity > 0), primary key (order_id, product_id));";

const FILES: [(&str, &str); 4] = [
    ("lines.csv", "order_id,product_id,quantity\n10,1,2\n10,2,1\n11,1,5\n"),
    ("orders.csv", "id,user_id\n10,1\n11,2\n"),
    ("products.ndjson", "{\"id\": 1, \"name\": \"tea\"}\n{\"id\": 2, \"name\": \"jam\"}\n"),
    ("users.csv", "id,email\n1,a@x\n2,b@x\n"),
];

/// The rows of users, products, orders and lines.
const SIZES: &str = "select (select count(*) from users), (select count(*) from products),
    (select count(*) from orders), (select count(*) from lines)";

/// `FILES`, with some replaced or added.
fn shop(others: &[(&str, &str)]) -> Vec<u8> {
    let kept = FILES.iter().filter(|(name, _)| others.iter().all(|(other, _)| other != name));
    zip(&Vec::from_iter(kept.chain(others).copied()))
}

/// Each file as `name count`.
fn by_file(import: &Import, outcome: &str) -> Vec<String> {
    let files = import["files"].as_array().unwrap().iter();
    files.map(|file| format!("{} {}", file["name"].as_str().unwrap(), file["counts"][outcome])).collect()
}
