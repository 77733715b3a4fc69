//! What the manual names exists, also in commands that no test can run, such as those for a cluster.

use std::collections::BTreeSet;

use longshore_tests::{Servers, Stack, in_repository};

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
