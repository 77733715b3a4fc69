//! A set: its files, and their rejects and changes.

use longshore_tests::{Stack, zip};

use crate::as_admin;

#[test]
fn a_zip_is_tried_started_and_shown_by_file() {
    let stack = Stack::start(
        "create table teams (id integer primary key, size integer);
         create table players (id integer primary key, team integer references teams)",
    );
    let files = [
        ("players.csv", "id,team\n1,1\n2,2\n3,1\n"),
        ("teams.csv", "id,size\n1,5\n2,many\n"),
        ("readme.txt", "Hello"),
    ];
    let page = as_admin(&stack, "/new");
    page.attach("Choose a file", &stack.file("league.zip", zip(&files)));
    page.choose("Target", "/schema");
    page.press("Dry run");
    page.choose("unknown_files", "ignore");
    page.press("Run again with these options");
    page.see("#files", "Would reject teams.csv into teams 2 1 0 0 1 players.csv into players 3 2 0 0 1");
    page.press("Start import");
    page.see(".title", "Completed");
    page.see("#files", "Rejected teams.csv into teams 2 1 0 0 1");
    page.see(".cause", "Line 3 of players.csv");
    page.see(".cause", "Its parent, line 3 of \"teams.csv\", was rejected");
    page.choose("File", "teams.csv");
    page.see_count(".change", 1);
    page.see(".change", "teams.csv line 2");
    page.press("Download as a zip");
    assert!(page.downloaded("league-rejects.zip").contains("players.csv"));
}
