//! How long the report of a large project takes to open.

use crate::browser::Browser;
use crate::common::Project;
use std::time::{Duration, Instant};

#[test]
#[ignore = "needs the report of a large project, named by ASIS_TEST_REPORT"]
fn a_large_report_opens_within_three_seconds() {
    let report = std::env::var("ASIS_TEST_REPORT").expect("ASIS_TEST_REPORT names a report");
    let project = Project::new(&[]);
    let mut page = Browser::start(&project);
    // The browser's own start is over once it has drawn a frame.
    page.run("new Promise(requestAnimationFrame)");
    let started = Instant::now();
    page.load(&std::fs::canonicalize(report).unwrap());
    let opened = started.elapsed();
    page.search("e");
    page.wait_for("#results a");
    println!("Opened in {opened:.2?}; a search took {:.2?}.", started.elapsed() - opened);
    page.assert_quiet();
    assert!(opened < Duration::from_secs(3));
}
