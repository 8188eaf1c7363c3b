//! The forms of a check's report.

use crate::common::Printed;
use crate::shop::{HELPERS, Shop};

#[test]
fn each_format_keeps_the_codes_text_as_text() {
    let shop = Shop::new();
    shop.edit(HELPERS, "return '<' .", "return \"</pre>&\\e[2J\\n::error::%0A\" .");
    shop.edit(HELPERS, "return 1;", "return 2;");
    let files = ["--junit", "build/junit.xml", "--markdown", "summary.md"];
    let result =
        shop.asis(&[&["check", "--changed", "--format", "github"], &files[..]].concat()).code(1);

    let annotations = result.out();
    let lines: Vec<&str> = annotations.lines().skip(1).collect();
    assert!(lines[0].starts_with("::error file=src/helpers.php,line=14,title="), "{annotations}");
    assert!(lines[0].contains("::error::%250A") && !annotations.contains('\x1b'));
    assert!(lines[1].starts_with("::warning file=src/helpers.php,line=43,") && lines.len() == 3);

    let summary = shop.0.read("summary.md");
    assert!(
        summary.starts_with("### Current behaviour changed")
            && summary.contains("&lt;/pre&gt;&amp;")
    );
    assert_eq!(summary.matches("</pre>").count(), 2, "{summary}");

    let count = "$it = new DOMDocument(); $it->load('build/junit.xml') || exit(1);
        echo $it->getElementsByTagName('testcase')->length, ' ', $it->getElementsByTagName('failure')->length;";
    let counted = shop.0.command("php").args(["-r", count]).output().unwrap();
    let report = shop.check(&[&["--changed"], &files[..]].concat());
    assert!(report["doubt"].is_null(), "its own reports are no change: {report:#}");
    assert_eq!(
        String::from_utf8_lossy(&counted.stdout),
        format!("{} {}", report["observations"], report["failed"])
    );
}
