//! Every link leads somewhere, and every page can be found.

use longshore_tests::in_repository;

use super::Page;

fn links(page: &Page) -> Vec<&str> {
    page.prose().flat_map(|text| text.split("](").skip(1)).filter_map(|rest| rest.split(')').next()).collect()
}

/// As GitHub makes them from headings.
fn anchors(page: &Page) -> Vec<String> {
    let headings = page.prose().flat_map(str::lines).filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in links(&page).into_iter().filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor = || anchors(&Page::read(&path)).iter().any(|found| found == anchor);
            if !(path.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{link} in {}", page.path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_source_file_that_the_architecture_names_exists() {
    let page = std::fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let paths: Vec<_> =
        page.split('`').filter(|word| word.contains("/src/") && !word.contains(' ')).collect();
    let exists = |path: &str| ["shared", "services"].iter().any(|top| in_repository(top).join(path).exists());
    assert!(paths.len() > 30);
    assert_eq!(paths.into_iter().filter(|path| !exists(path)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = Page::read("README.md");
    for page in &Page::all()[1..] {
        let is_page = |link: &&str| in_repository(link) == page.path;
        assert!(links(&readme).iter().any(is_page), "{} is not in the README", page.path.display());
    }
}
