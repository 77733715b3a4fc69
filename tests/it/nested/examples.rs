//! The examples, run as the guide runs them.

use longshore_tests::{Import, Stack, assert_counts};
use serde_json::json;

use super::{ALL_SETS, assert_rows, example, example_path};

pub const ALL_LINES: &str = "select number, email, placed_on, position, sku, quantity, unit_price
    from orders o join customers c on c.id = customer_id join order_lines on order_id = o.id
    join products p on p.id = product_id order by number, position";
pub const LINES: [&str; 3] = [
    "A-1001|cafe@example.com|2026-03-02|1|TEA-1|12|4.50",
    "A-1001|cafe@example.com|2026-03-02|2|MUG-1|6|7.00",
    "A-1002|office@example.com|2026-03-03|1|POT-1|1|24.90",
];

fn run(stack: &Stack, folder: &str, target: &str, file: &str, flags: &[&str]) -> Import {
    let applied = stack.cli(&["target", "apply", &example_path(&format!("{folder}/{target}.toml"))]);
    assert_eq!(applied.assert_code(0).stderr, "", "an example draws no warning");
    let file = example_path(&format!("{folder}/{file}"));
    stack.cli(&[&["import", &file, "--target", target, "--json"], flags].concat()).assert_code(0).json()
}

#[test]
fn workouts_land_from_both_exports() {
    let stack = Stack::start(&example("workouts/schema.sql"));
    let nested = run(&stack, "workouts", "workouts", "workouts.ndjson", &["--param", "user_id=7"]);
    assert_counts(&nested, &[("inserted", 3)]);
    assert_rows(&nested, "session_exercises", [5, 0, 0]);
    assert_rows(&nested, "sets", [7, 0, 0]);
    assert_eq!(nested["lookups"]["exercise"], json!({"matched": 4, "created": 1, "missing": 0}));
    assert_eq!(stack.rows("table user_stats"), ["7|7|1"]);

    let flat = run(&stack, "workouts", "strong", "strong.csv", &["--param", "user_id=8"]);
    assert_counts(&flat, &[("inserted", 2)]);
    let sets = stack.rows(ALL_SETS);
    assert_eq!(sets[2..5], ["w1|Deadlift|3", "w2|Bench Press|8", "w2|Ring Dip|10"]);
    assert_eq!(sets[11..], ["2026-02-04 18:00:00|Cable Fly|12", "2026-02-04 18:00:00|Cable Fly|10"]);
    assert_eq!(
        stack.rows("select name from exercises where placeholder order by id"),
        ["Ring Dip", "Cable Fly"]
    );
}

#[test]
fn orders_are_the_same_from_json_and_from_csv() {
    let stack = Stack::start(&example("orders/schema.sql"));
    assert_counts(&run(&stack, "orders", "orders", "orders.ndjson", &[]), &[("inserted", 2)]);
    assert_eq!(stack.rows(ALL_LINES), LINES);
    assert_counts(&run(&stack, "orders", "orders-flat", "orders.csv", &[]), &[("unchanged", 2)]);
}
