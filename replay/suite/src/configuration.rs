//! The suite's `phpunit.xml`. But for `<source>`, it holds only what every supported PHPUnit takes.

use crate::Traced;
use crate::ownership::NOTICE;
use std::collections::BTreeSet;
use std::path::Path;

const TEMPLATE: &str = include_str!("phpunit.xml");

/// `way_up` leads from the suite's folder to the project's `root`.
pub fn text(source: Option<&Traced>, root: &Path, way_up: &Path, vendor: &str) -> String {
    let text = TEMPLATE.replace("NOTICE", NOTICE);
    let Some(traced) = source else { return text };
    let globs = traced.include.iter().chain(&traced.also).filter(|it| !it.starts_with('/'));
    let mut include = BTreeSet::from_iter(globs.map(|glob| fixed_part(glob)));
    let literal = traced.exclude.iter().map(|it| it.trim_end_matches("/**"));
    let mut exclude = BTreeSet::from_iter(literal.filter(|it| fixed_part(it) == *it));
    if traced.include.is_empty() || include.is_empty() || include.contains("") {
        include = [""].into();
        exclude.extend([vendor, "tests"]);
    }
    // PHPUnit reads through these folders too.
    exclude.retain(|it| include.iter().any(|folder| Path::new(it).starts_with(folder)));
    let list = |tag: &str, paths: BTreeSet<&str>| {
        let line = |path: &str| {
            let kind = if root.join(path).is_file() { "file" } else { "directory" };
            let path = way_up.join(path);
            let path = quick_xml::escape::escape(path.to_string_lossy());
            format!("            <{kind}>{}</{kind}>\n", path.trim_end_matches('/'))
        };
        match String::from_iter(paths.into_iter().map(line)) {
            none if none.is_empty() => none,
            lines => format!("        <{tag}>\n{lines}        </{tag}>\n"),
        }
    };
    let (include, exclude) = (list("include", include), list("exclude", exclude));
    text.replacen(
        "    <php>",
        &format!("    <source>\n{include}{exclude}    </source>\n    <php>"),
        1,
    )
}

/// The folder or file that holds all that a glob matches. The root is empty.
fn fixed_part(glob: &str) -> &str {
    match glob.find(['*', '?']) {
        Some(at) => glob[..at].rsplit_once('/').map_or("", |it| it.0),
        None => glob,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(include: &[&str], exclude: &[&str]) -> String {
        let own = |globs: &[&str]| globs.iter().map(|it| it.to_string()).collect();
        let traced = Traced { include: own(include), exclude: own(exclude), ..Traced::default() };
        let text =
            text(Some(&traced), env!("CARGO_MANIFEST_DIR").as_ref(), "../..".as_ref(), "lib");
        let (_, rest) = text.split_once("<source>").unwrap();
        rest.split_once("</source>").unwrap().0.split_whitespace().collect()
    }

    #[test]
    fn the_source_is_the_folders_and_files_that_hold_the_traced_code() {
        assert_eq!(
            source(&["R&D/**/*.php", "build.rs"], &["**/old", "R&D/made/**", "lib"]),
            "<include><directory>../../R&amp;D</directory><file>../../build.rs</file></include>\
             <exclude><directory>../../R&amp;D/made</directory></exclude>"
        );
        for whole in [&[][..], &["*.php", "src"]] {
            assert_eq!(
                source(whole, &[]),
                "<include><directory>../..</directory></include><exclude>\
                 <directory>../../lib</directory><directory>../../tests</directory></exclude>"
            );
        }
    }
}
