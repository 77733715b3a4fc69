//! A set's rejects: by file, with their parents, and as an archive to fix.

use longshore_tests::{Stack, assert_counts, unzip, zip};

use super::{SHOP, SIZES, by_file, shop};
use crate::undo::asking::id;

#[test]
fn children_name_their_rejected_parents_and_the_fixed_archive_lands_them_all() {
    let stack = Stack::start(SHOP);
    let flawed = [
        ("users.csv", "id;email\n1;a@x\n2;nobody\n"),
        ("products.ndjson", "{\"id\": 1}\n{\"id\": 2}\n{\"id\": \"three\"}\n"),
        ("orders.csv", "id,user_id\n10,1\n11,2\n12,99\n"),
    ];
    let import = stack.load("schema=public", shop(&flawed));
    assert_eq!(
        by_file(&import, "rejected"),
        ["products.ndjson 1", "users.csv 1", "orders.csv 2", "lines.csv 1"]
    );
    let rejects = stack.rejects(&import);
    let parents = rejects.iter().map(|reject| {
        let parent = reject["message"]
            .as_str()
            .unwrap()
            .split_once("Its parent, ")
            .map_or("", |(_, rest)| rest.split(',').next().unwrap());
        format!("{} {} {parent}", reject["file"].as_str().unwrap(), reject["line"])
    });
    assert_eq!(
        Vec::from_iter(parents),
        [
            "products.ndjson 3 ",
            "users.csv 3 ",
            "orders.csv 3 line 3 of \"users.csv\"",
            "orders.csv 4 ",
            "lines.csv 4 line 3 of \"orders.csv\""
        ]
    );

    let get =
        |rest: &str| stack.get(&format!("/v1/imports/{}/rejects{rest}", id(&import))).assert_status(200);
    assert_eq!(get("?file=orders.csv").text().lines().count(), 2);
    assert!(get("?file=users.csv&format=csv").text().contains("2;nobody"));
    let causes = get("/causes?file=orders.csv").json();
    assert_eq!(
        (&causes["items"][0]["count"], &causes["items"][0]["examples"][0]["file"]),
        (&2.into(), &"orders.csv".into())
    );

    let mut archive = unzip(&get("?format=zip").body);
    for (_, text) in &mut archive {
        *text = text.replace("2;nobody", "2;b@x").replace("\"three\"", "3").replace("12,99", "12,1");
    }
    assert_counts(&stack.load("schema=public", zip(&archive)), &[("inserted", 5)]);
    assert_eq!(stack.rows(SIZES), ["2|3|3|3"]);
}
