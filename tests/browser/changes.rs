//! What an import changed, or a dry run would.

use longshore_tests::{Stack, until};
use serde_json::json;

use crate::{FEED, ITEMS, PEOPLE, as_admin, create_token, people, sign_in};

#[test]
fn changes_are_summed_up_filtered_and_downloaded() {
    let stack = Stack::start(ITEMS);
    let id = stack.submit("table=items&mode=mirror&filename=feed.csv", FEED);
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.see(".summary", "public.items 1 inserted · 2 updated · 1 deleted");
    page.see(".summary", "public.reviews 2 deleted");
    assert_eq!(page.texts(".summary .cleared"), ["name 1 changed, 1 cleared"]);
    page.see(".clears", "name in 1 row of public.items");
    page.see(".notice:not(.clears)", "public.reviews");
    page.see("#changes [role=status]", "6 changes");
    page.see(".diff tbody", "Update public.items sku A line 2 price 1.00 1.50");
    page.see(".diff tbody", "Insert public.items sku E line 5");
    page.see(".diff tr", "name date —");

    page.choose("Action", "delete");
    page.see_count(".diff tbody", 3);
    page.choose("Table", "public.reviews");
    page.see_count(".diff tbody", 2);
    page.press("Download changes");
    let csv = page.downloaded("feed-changes.csv");
    assert!(csv.contains("sweet") && !csv.contains("public.items"), "{csv}");
    page.choose("Action", "update");
    page.see("#changes", "No change matches");
    page.choose("Table", "");
    page.choose("Column", "name");
    until("only B is left", || {
        page.texts(".diff tbody") == ["Update public.items sku B line 3 name bean NULL"]
    });
    // That table has no such column, and a filter that is not on show must not apply.
    page.choose("Table", "public.reviews");
    page.choose("Action", "");
    page.see_count(".diff tbody", 2);
    page.choose("Column", "body");
    page.see(".diff tr:nth-child(2)", "body sweet");
}

#[test]
fn values_are_exact_and_no_two_look_alike() {
    let stack = Stack::start(
        r#"create table t (id bigint primary key, amount numeric, doc jsonb, a text, b text, "__proto__" text, long text);
           insert into t values (9007199254740993, 0.10, '{"n": 1}', '', 'NULL', 'x', repeat('word ', 100) || 'red')"#,
    );
    let long = format!("{}blue", "word ".repeat(100));
    let record = format!(
        r#"{{"id": 9007199254740993, "amount": 12345678901234567890.1230, "doc": {{"n": 9007199254740995}},
            "a": null, "b": "b ", "__proto__": "\\\"}}, :", "long": "{long}"}}"#
    );
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("table=t", format!("[{record}]"))));
    page.see(".change", "id 9007199254740993");
    for row in
        ["amount 0.10 12345678901234567890.1230", r#"a "" NULL"#, r#"b "NULL" "b ""#, r#"__proto__ x \"}, :"#]
    {
        assert!(page.texts(".diff tr").contains(&row.to_owned()), "{row}");
    }
    assert!(page.shows(".now", "9007199254740995}"));
    assert!(page.shows(".old", "word red") && page.shows(".now", "word blue") && !page.shows(".now", &long));
    page.press("Show in full");
    page.see(".now", &long);
    assert_eq!(page.focused(), "Show less");
}

#[test]
fn a_wide_row_is_folded() {
    let stack = Stack::start("create table t (id int primary key, a int, b int, c int, d int, e int, f int)");
    let id = stack.submit("table=t", "id,a,b,c,d,e,f\n1,2,3,4,5,6,7\n");
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.see_count(".now", 4);
    page.press("Show 2 more columns");
    page.see(".diff tr", "f — 7");
}

#[test]
fn a_new_import_shows_what_it_would_clear_before_it_can_start() {
    let stack = Stack::start(PEOPLE);
    stack.load("table=people", people(4000));
    let page = as_admin(&stack, "/new");
    let blanks: Vec<_> = (1..=4000).map(|id| format!("{id},\n")).collect();
    page.attach("Choose a file", &stack.file("blank.csv", format!("id,name\n{}", blanks.concat())));
    page.fill("Table", "people");
    page.press("Dry run");
    page.see("#trial", "Start import");
    assert!(page.shows("#trial .clears", "would clear values to NULL name in 4,000 rows of public.people"));
    page.see("#changes", "The first 5 of 4,000 changes");
    for shown in [20, 100, 500] {
        page.press("Show more");
        page.see_count(".diff tbody", shown);
    }
    assert!(!page.shows("#changes", "Show more") && page.focused().contains("The first 500 of 4,000"));
    assert_eq!(stack.count("people where name is null"), 0);
}

#[test]
fn it_says_why_there_are_none_to_see() {
    let stack = Stack::start(ITEMS);
    stack.target("items", "name = 'items'\ntable = 'items'");
    let [_, token] = create_token(&stack, &json!({"client": "shop", "targets": ["items"]}));
    let client = sign_in(&stack, &token, "/new");
    client.tolerate("403");
    client.attach("Choose a file", &stack.file("feed.csv", FEED));
    client.press("Dry run");
    client.see("#changes", "allow");
    client.press("Start import");
    client.see(".title", "Completed");
    client.see("#changes", "allow");
    assert!(client.texts("[role=alert]").is_empty() && !client.shows("main", "bean"));
    drop(client);

    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("table=items", FEED)));
    page.see("#changes", "None.");
    page.tolerate("409");
    page.press("New import");
    page.attach("Choose a file", &stack.file("more.csv", "sku\nZ\n"));
    page.choose("Target", "items");
    page.press("Add an option");
    page.press("journal");
    page.choose("journal", "false");
    page.press("Dry run");
    page.press("Start import");
    page.see(".title", "Completed");
    page.see("#changes", "journal");
    assert!(!page.shows(".actions", "Undo"));
}
