//! Links between pages, and to their headings.

use crate::page::{self, repository};
use std::path::Path;

fn prose(path: &Path) -> String {
    page::stretches(&page::read(path)).iter().map(|it| it.prose).collect()
}

/// The targets of a page's links and pictures, outside code.
fn targets(path: &Path) -> Vec<String> {
    let prose = prose(path);
    let lines = prose.lines().filter(|line| !line.starts_with("    "));
    let outside_code = lines.flat_map(|line| line.split('`').step_by(2));
    let targets = outside_code.flat_map(|text| text.split("](").skip(1));
    targets.map(|rest| rest.split(')').next().unwrap().to_owned()).collect()
}

/// As GitHub makes them from headings.
fn anchors(path: &Path) -> Vec<String> {
    let anchor = |line: &str| {
        let heading = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        heading.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
    };
    prose(path).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut followed, mut broken) = (0, Vec::new());
    for path in page::all() {
        for target in targets(&path).iter().filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            followed += 1;
            if !file.exists() || !(anchor.is_empty() || anchors(&file).contains(&anchor.into())) {
                broken.push(format!("{}: {target}", path.display()));
            }
        }
    }
    assert!(followed > 100 && broken.is_empty(), "of {followed}: {broken:#?}");
}

#[test]
fn the_readme_links_to_every_page_of_the_manual() {
    let linked = targets(&repository().join("README.md"));
    for path in page::all() {
        let name = path.strip_prefix(repository()).unwrap().to_str().unwrap().to_owned();
        assert!(!name.starts_with("docs/") || linked.contains(&name), "no link to {name}");
    }
}
