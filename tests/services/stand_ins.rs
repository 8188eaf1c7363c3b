//! Whatever the code does with the stand-in for a built-in's object, PHP survives it.

use crate::common::{Printed, Project};
use asis_shim::Builtins;

const NAMES: &str = r#"
    echo implode("\n", get_defined_functions()['internal']), "\n";
    foreach (get_declared_classes() as $class) {
        foreach (get_class_methods($class) as $method) { echo "$class::$method\n"; }
    }"#;

#[test]
fn no_stand_in_crashes_php() {
    let project = Project::new(&[("sweep.php", include_str!("sweep.php"))]);
    // What the fence always stops never sees the stand-in, and so is not tried.
    let names = project.command("php").args(["-r", NAMES]).output().unwrap().stdout;
    let names = String::from_utf8(names).unwrap();
    let running = names.lines().filter(|name| Builtins::shared().find(name).may_run());
    project.write("running.txt", Vec::from_iter(running).join("\n"));
    let swept = project.asis(&["exec", "--", "php", "sweep.php"]).assert().success();
    let report = swept.json();
    assert_eq!(report["crashes"], serde_json::json!([]));
    assert!(report["uses"].as_u64().unwrap() > 3000, "{report}");
}
