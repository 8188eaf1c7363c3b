//! Objects that are filled in on first use.

use crate::common::{Printed, Project};
use crate::engines::version;

const CODE: &str =
    "class Customer { public int $id; public int $rate = 3; public string $name = ''; }
function id(Customer $it): int { return $it->id + 1; }
function rate(Customer $it): int { return $it->rate * 2; }
function proxied(Customer $it): void { $it->name = 'Ann'; }
function opened(Customer $it): int { return $it->rate - 1; }
function load(int $rate): Customer { $it = new Customer(); $it->rate = $rate; return $it; }";

/// Before 8.4, a library unsets the properties and catches their first use.
const MAGIC: &str = "class Ghost extends Customer {
    public function __construct(private int $later) { unset($this->rate); }
    public function __get($name) { return $this->rate = $this->later; }
}
function ghost(int $rate): Customer { $it = new Ghost($rate + 1); $it->id = 7; return $it; }
function proxy(): Customer { return new Ghost(9); }";

const LAZY: &str = "function ghost(int $rate): Customer {
    $later = $rate + 1;
    $it = (new ReflectionClass('Customer'))->newLazyGhost(function (Customer $it) use ($later) { $it->rate = $later; });
    (new ReflectionProperty('Customer', 'id'))->setRawValueWithoutLazyInitialization($it, 7);
    return $it;
}
function proxy(): Customer { return (new ReflectionClass('Customer'))->newLazyProxy(fn () => load(9)); }";

#[test]
fn a_lazy_object_is_an_input_and_a_result() {
    let code = format!("<?php\n{CODE}\n{}\n", if version() < 80400 { MAGIC } else { LAZY });
    let run = "<?php require 'src/code.php'; $ghost = ghost(4); echo id($ghost), rate($ghost);
        $proxy = proxy(); echo opened($proxy); proxied($proxy); echo $proxy->name, load(1)->rate;";
    let files = [("src/code.php", &*code), ("run.php", run), ("asis.toml", "include = ['src']")];
    let project = Project::new(&files);
    project.asis(&["record", "--", "php", "run.php"]).assert().success().prints("8108Ann1");
    let report = project.asis(&["generate", "--json"]).assert().success().json();
    let functions = report["functions"].as_array().unwrap();
    assert!(functions.iter().all(|it| it["tests"] != 0), "{report:#}");
    project.asis(&["check"]).assert().success();
    let edits = [
        ("id", "id + 1", "id + 2"),
        ("rate", "* 2", "* 3"),
        ("proxied", "Ann", "Bo"),
        ("opened", "- 1", "- 2"),
        ("ghost", "$rate + 1", "$rate + 2"),
    ];
    project.write("src/code.php", edits.iter().fold(code, |code, it| code.replace(it.1, it.2)));
    let changed = project.asis(&["check"]).assert().code(1);
    edits.iter().fold(changed, |changed, (function, ..)| changed.prints(&format!("{function}(")));
}
