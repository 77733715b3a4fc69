//! No two modules of a crate depend on each other, directly or through others.

mod modules;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use modules::Crate;

/// What each module uses of each other, as `user: Item`.
type Graph = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

/// A use counts where the two paths part: between siblings, each with all that is in it, or between a parent's own
/// file and a child. Any circle of files shows there too.
fn graph(modules: &Crate) -> Graph {
    let mut graph = Graph::new();
    for (user, home, item) in modules.uses() {
        let shared = user.iter().zip(&home).take_while(|(a, b)| a == b).count();
        let node = |path: &[String]| shown(&path[..path.len().min(shared + 1)]);
        let uses = graph.entry(node(user)).or_default().entry(node(&home)).or_default();
        uses.insert(format!("{} uses {}::{item}", shown(user), shown(&home)));
    }
    graph
}

fn shown(path: &[String]) -> String {
    if path.is_empty() { "crate".to_owned() } else { path.join("::") }
}

fn reaches(graph: &Graph, from: &str, to: &str) -> bool {
    let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
    while let Some(node) = next.pop() {
        if seen.insert(node) {
            next.extend(graph.get(node).into_iter().flat_map(BTreeMap::keys).map(String::as_str));
        }
    }
    seen.contains(to)
}

/// The modules of each circle, with the uses that make it.
fn circles(modules: &Crate) -> BTreeMap<String, Vec<String>> {
    let graph = graph(modules);
    let mut circles = BTreeMap::<_, Vec<_>>::new();
    for (user, homes) in &graph {
        let mut members: Vec<_> = graph.keys().map(String::as_str).collect();
        members.retain(|other| reaches(&graph, user, other) && reaches(&graph, other, user));
        for (_, uses) in homes.iter().filter(|(home, _)| members.contains(&home.as_str())) {
            circles.entry(members.join(", ")).or_default().extend(uses.iter().cloned());
        }
    }
    circles
}

#[test]
fn no_two_modules_depend_on_each_other() {
    let mut report = String::new();
    // Tests run in their package's directory.
    for entry in ["../shared", "../services"].into_iter().flat_map(|group| fs::read_dir(group).unwrap()) {
        let src = entry.unwrap().path().join("src");
        if !src.is_dir() {
            continue;
        }
        let modules = Crate::read(&|module| {
            let files = match module.join("/").as_str() {
                "" => ["lib.rs".to_owned(), "main.rs".to_owned()],
                path => [format!("{path}.rs"), format!("{path}/mod.rs")],
            };
            let text = files.iter().find_map(|file| fs::read_to_string(src.join(file)).ok());
            text.unwrap_or_else(|| panic!("{} has none of {files:?}", src.display()))
        });
        for (members, uses) in circles(&modules) {
            report += &format!("{}: a circle of {members}\n    {}\n", src.display(), uses.join("\n    "));
        }
    }
    assert!(report.is_empty(), "Move what both sides need to a module of its own.\n{report}");
}

fn circles_in(files: &[(&str, &str)]) -> Vec<String> {
    let files = BTreeMap::from_iter(files.iter().copied());
    circles(&Crate::read(&|module| files[module.join("/").as_str()].to_owned())).into_keys().collect()
}

#[test]
fn a_circle_is_found_through_re_exports_and_macros() {
    let files = [
        ("", "mod a; mod b; mod c; pub use a::A as First;"),
        ("a", "use crate::b::{self}; pub struct A(b::B);"),
        ("b", "pub struct B; fn f() { println!(\"{}\", super::c::C); }"),
        ("c", "use crate::{First}; pub const C: u8 = 0;"),
    ];
    assert_eq!(circles_in(&files), ["a, b, c"]);
}

#[test]
fn folders_make_a_circle_though_no_files_do() {
    let files = [
        ("", "mod a; mod b;"),
        ("a", "mod x; pub struct A;"),
        ("a/x", "use crate::b::B;"),
        ("b", "mod y; pub struct B;"),
        ("b/y", "use crate::a::A;"),
    ];
    assert_eq!(circles_in(&files), ["a, b"]);
}

#[test]
fn a_child_may_use_only_a_parent_that_does_not_use_it() {
    let with_parent = |parent| circles_in(&[("", parent), ("a", "use super::P; pub struct A;")]);
    assert_eq!(with_parent("mod a; pub use a::A; struct P(A);"), ["a, crate"]);
    assert!(with_parent("mod a; pub use a::A; struct P; #[cfg(test)] fn f(_: A) {}").is_empty());
}
