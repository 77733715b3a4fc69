//! What the manual names exists, also in commands that no test can run, such as those for a cluster.

use std::collections::BTreeSet;

use longshore_tests::{Response, Servers, Stack, in_repository};
use model::{Code, reject};
use strum::VariantArray;

use super::{Page, run};

/// The lines of shell blocks, and the code within sentences.
fn snippets() -> BTreeSet<String> {
    let mut snippets = BTreeSet::new();
    for page in Page::all() {
        let scripts = page.blocks("sh").concat().replace("\\\n", " ");
        snippets.extend(scripts.lines().map(|line| line.trim().to_owned()));
        let inline = page.prose().flat_map(|text| text.split('`').skip(1).step_by(2));
        snippets.extend(inline.map(|code| code.replace('\n', " ")));
    }
    snippets
}

#[test]
fn every_command_is_one_that_the_binary_takes() {
    let is_pattern = |command: &str| {
        command.contains(['[', '…']) || ["COMMAND", "ROLE"].iter().any(|word| command.contains(word))
    };
    let commands = snippets().into_iter().filter(|line| line.starts_with("longshore ") && !is_pattern(line));
    let checks: Vec<_> = commands
        .map(|line| {
            let command = line.split(['|', '>', '<', '#', '&']).next().unwrap();
            let word = |word| if ["ID", "IMPORT_ID"].contains(&word) { "$id" } else { word };
            // Arguments are read in order, so a wrong one is refused before --help is reached.
            format!("{} --help >/dev/null", command.split(' ').map(word).collect::<Vec<_>>().join(" "))
        })
        .collect();
    assert!(checks.len() > 20, "{checks:?}");
    let script = format!("id={}; set -x +u\n{}", uuid::Uuid::nil(), checks.join("\n"));
    run(&Stack::on(Servers::shared()), &script).assert_code(0);
}

#[test]
fn every_path_in_the_repository_exists() {
    let folders = ["deploy/", "examples/", "benches/", "fuzz/", "services/", "shared/", "tests/", ".ci/"];
    let snippets = snippets();
    let paths = (snippets.iter().flat_map(|snippet| snippet.split([' ', '@', '='])))
        .filter(|word| folders.iter().any(|folder| word.starts_with(folder)) && !word.contains('*'));
    // The reader makes these.
    let missing: Vec<_> =
        paths.filter(|path| !path.ends_with(".env") && !in_repository(path).exists()).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_setting_is_documented() {
    let help = Stack::on(Servers::shared()).cli(&["serve", "--help"]).assert_code(0).stdout;
    let page = Page::read("docs/api.md");
    let names = help.split("LONGSHORE_").skip(1);
    let names: Vec<_> =
        names.filter_map(|rest| rest.split(|c: char| !c.is_ascii_uppercase() && c != '_').next()).collect();
    assert!(names.contains(&"CONCURRENCY"), "{names:?}");
    let missing: Vec<_> =
        names.into_iter().filter(|name| !page.text.contains(&format!("`{name}`"))).collect();
    assert_eq!(missing, [""; 0]);
}

/// The text of a page from these words to those.
#[track_caller]
fn passage(page: &str, from: &str, to: &str) -> String {
    let text = Page::read(page).text;
    let (_, rest) = text.split_once(from).unwrap_or_else(|| panic!("{page} lacks {from:?}"));
    rest.split(to).next().unwrap().to_owned()
}

/// The words in backticks that could be codes.
fn codes_in(text: &str) -> BTreeSet<String> {
    let is_code = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    text.split('`').skip(1).step_by(2).filter(is_code).map(str::to_owned).collect()
}

/// The cells of each row of the table that follows this header.
#[track_caller]
fn table(page: &str, header: &str) -> Vec<Vec<String>> {
    let cells = |row: &str| row.split('|').skip(1).map(|cell| cell.trim().to_owned()).collect();
    passage(page, header, "\n\n").lines().skip(2).map(cells).collect()
}

fn codes_in_column(table: &[Vec<String>], column: usize) -> BTreeSet<String> {
    table.iter().flat_map(|row| codes_in(&row[column])).collect()
}

fn spelt(codes: impl IntoIterator<Item: Into<&'static str>>) -> BTreeSet<String> {
    codes.into_iter().map(|code| code.into().to_owned()).collect()
}

#[track_caller]
fn assert_same(listed: &BTreeSet<String>, real: &BTreeSet<String>) {
    let (missing, unreal) = (real - listed, listed - real);
    assert!(missing.is_empty() && unreal.is_empty(), "not listed: {missing:?}; listed wrongly: {unreal:?}");
}

#[test]
fn the_codes_of_refusals_are_documented_with_their_status() {
    let with_status = |row: &Vec<String>| {
        codes_in(&row[1]).iter().map(|code| format!("{} {code}", row[0])).collect::<Vec<_>>()
    };
    let tables = ["| Status | `code` |", "| Status | `code`, over AMQP only |"];
    let rows = tables.map(|header| table("docs/api.md", header)).concat();
    let real = Code::of_refusals().map(|code| format!("{} {}", code.status(), <&str>::from(code)));
    assert_same(&rows.iter().flat_map(with_status).collect(), &real.collect());
}

#[test]
fn the_codes_of_errors_and_warnings_are_documented() {
    let errors = codes_in_column(&table("docs/api.md", "| Cause | `code` |"), 1);
    let warnings = codes_in_column(&table("docs/api.md", "| Warning | Meaning |"), 0);
    assert_same(&(&errors | &warnings), &spelt(Code::of_notices()));
    assert!(codes_in_column(&table("docs/targets.md", "| Code | Cause |"), 0).is_subset(&errors));
}

#[test]
fn the_codes_of_rejects_are_documented() {
    let listed = codes_in_column(&table("docs/records.md", "| Found | `code` | Cause |"), 1);
    assert_same(&listed, &spelt(reject::Code::VARIANTS));
}

#[test]
fn the_apis_description_lists_the_codes() {
    let stack = Stack::start("");
    let description = Response::to(stack.anonymous("GET", "/openapi.json")).json();
    for (schema, real) in [
        ("Problem", spelt(Code::of_refusals())),
        ("Notice", spelt(Code::of_notices())),
        ("Cause", spelt(reject::Code::VARIANTS)),
    ] {
        let listed = &description["components"]["schemas"][schema]["properties"]["code"]["examples"];
        assert_same(&serde_json::from_value(listed.clone()).unwrap(), &real);
    }
}
