//! Code that runs when a property is read or written.

use crate::common::{Printed, Project};
use crate::engines::version;

/// Before 8.4, magic methods are the only way to compute a property.
const MAGIC: &str = "class Tea {
    private string $kept = '';
    public function __get($name) { return array_map(fn ($it) => $it . ' tea', [$this->kept])[0]; }
    public function __set($name, $value) { $this->kept = trim($value); }
}
class Green extends Tea { public function __get($name) { return 'green ' . parent::__get($name); } }";

const HOOKS: &str = "class Tea {
    public string $name = '' {
        get => array_map(fn ($it) => $it . ' tea', [$this->name])[0];
        set { $this->name = trim($value); }
    }
}
class Green extends Tea { public string $name = '' { get => 'green ' . parent::$name::get(); } }";

#[test]
fn the_code_behind_a_property_is_locked_checked_and_mutated() {
    let (code, names) = match version() {
        ..80400 => (MAGIC, ["Green::__get", "Tea::__get", "Tea::__set"]),
        _ => (HOOKS, ["Green::$name.get", "Tea::$name.get", "Tea::$name.set"]),
    };
    let code = format!("<?php\n{code}\n");
    let run =
        "<?php require 'src/tea.php'; $tea = new Green(); $tea->name = ' mint '; echo $tea->name;";
    let project = Project::new(&[
        ("src/tea.php", &code),
        ("run.php", run),
        ("asis.toml", "include = ['src']"),
    ]);
    project.record();
    let report = project.asis(&["generate", "--json"]).assert().success().json();
    let locked = report["functions"].as_array().unwrap().iter().filter(|it| it["tests"] != 0);
    let mut locked = Vec::from_iter(locked.map(|it| it["name"].as_str().unwrap()));
    locked.sort();
    assert_eq!(locked, names, "{report:#}");
    let score = project.asis(&["mutate", "--json"]).assert().success().json();
    assert!(score["killed"].as_u64() > Some(5) && score["killed"] == score["mutants"], "{score:#}");
    for (find, replace, name) in
        [("'green '", "'grey '", names[0]), ("' tea'", "''", names[1]), ("trim", "ltrim", names[2])]
    {
        project.write("src/tea.php", code.replace(find, replace));
        project.asis(&["check"]).assert().code(1).prints(name);
    }
}
