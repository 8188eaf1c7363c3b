//! A site that was locked, and then edited in ways that its visitors can and cannot see.

use crate::common::{Printed, Project, Running, wait_until};
use nix::sys::signal::Signal;
use serde_json::Value;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

const INDEX: &str = "<?php
foreach (['orders', 'stock', 'Tally', 'news', 'prices', 'guard'] as $name) {
    require __DIR__ . \"/src/$name.php\";
}
echo match ($_SERVER['REQUEST_URI']) {
    '/order' => label(1250, 'Hafenstraße 12'),
    '/stock' => stock(1),
    '/tally' => (new Tally())->add(2),
    '/news' => news(),
    '/prices' => shipping(100, 'north') . rebate(300) . vat(100),
};
";
const ORDERS: &str = "<?php
function label($cents, $street) {
    if ($cents < 0) {
        return 'refund';
    }
    $total = money($cents + 390);
    return \"Total: €$total, to \\\"$street\\\", which the carrier reaches in two working days, or else in €€€€€€\";
}
function money($cents) {
    return number_format($cents / 100, 2);
}
";
const STOCK: &str = "<?php
function stock($id) {
    $shelves = new PDO('sqlite::memory:');
    $row = $shelves->query(\"SELECT 7 AS units, 'tea' AS name WHERE $id = 1\")->fetch();
    return $row['units'];
}
";
const TALLY: &str = "<?php
class Tally {
    private $last = 'none';
    function add($step) {
        $this->last = 'added';
        return $step;
    }
}
";
const PRICES: &str = "<?php
function shipping($cents, $region) {
    $isFree = $region === 'the islands beyond the northern coast, by ferry' || $cents > 5000;
    return $isFree ? 0 : 390;
}
function rebate($cents) {
    return $cents > 500 ? 50 : 0;
}
";
const GUARD: &str = "<?php
function vat($cents) {
    guard();
    return $cents / 4;
}
function guard() {
    set_error_handler('vat');
}
";
const RULES: &str = "[[rule]]
name = 'A tenth comes off from three euros'
source = 'Spring leaflet'
function = 'rebate'
when = '$cents == 300'
then = '$output === intdiv($cents, 10)'
[[rule]]
name = 'Postage is never negative'
source = 'Price list'
function = 'shipping'
then = '$output >= 0'
";
pub const SPARE_FUNCTIONS: usize = 230;

pub struct Site {
    pub project: Project,
    /// What `asis mutate` printed.
    pub mutated: String,
}

fn visit(project: &Project) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let address = format!("127.0.0.1:{port}");
    let mut asis = project.command(env!("CARGO_BIN_EXE_asis"));
    let server = Running::start(asis.args(["record", "--", "php", "-q", "-S", &address]));
    wait_until("the web server", || TcpStream::connect(&address).is_ok());
    for path in ["order", "stock", "tally", "news", "prices"] {
        let (mut stream, mut response) = (TcpStream::connect(&address).unwrap(), String::new());
        // PHP's server drops a request whose first line comes in pieces, as `write!` sends it.
        stream.write_all(format!("GET /{path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        assert!(response.contains(" 200 "), "{response}");
    }
    server.signal(Signal::SIGTERM);
    server.finish();
}

fn edit(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    assert!(text.contains(old), "no {old} in {text}");
    project.write(path, text.replace(old, new));
}

/// Says in the function's fixture which request holds its calls, or that none does.
fn place(project: &Project, folder: &str, request: Option<&Value>) {
    let path = format!("tests/current-behaviour/observations/{folder}/observations.json");
    let mut fixture: Value = serde_json::from_str(&project.read(&path)).unwrap();
    for observation in fixture.as_array_mut().unwrap() {
        let fields = observation.as_object_mut().unwrap();
        fields.remove("within");
        fields.extend(request.map(|it| ("within".into(), it["id"].clone())));
    }
    project.write(&path, fixture.to_string());
}

pub fn edited() -> Site {
    let spare =
        (1..=SPARE_FUNCTIONS).map(|at| format!("function spare{at}() {{ return {at}; }}\n"));
    let project = Project::new(&[
        ("asis.toml", "mutate.min_msi = 0\n"),
        ("asis-rules.toml", RULES),
        ("index.php", INDEX),
        ("src/orders.php", ORDERS),
        ("src/stock.php", STOCK),
        ("src/Tally.php", TALLY),
        ("src/news.php", "<?php\nfunction news() {\n    return 'open';\n}\n"),
        ("src/prices.php", PRICES),
        ("src/guard.php", GUARD),
        ("src/spare.php", &format!("<?php\n{}", String::from_iter(spare))),
    ]);
    visit(&project);
    edit(&project, "src/news.php", "open", "closed");
    project.asis(&["generate"]).assert().success();
    let report = crate::shop::report(&project);
    let request =
        |title| report["requests"].as_array().unwrap().iter().find(|it| it["title"] == title);
    place(&project, "label", request("GET /order"));
    place(&project, "Tally.add", request("GET /tally"));
    place(&project, "stock", None);

    let files = ["src/prices.php", "src/guard.php", "src/Tally.php", "src/news.php"];
    let mutated = project.asis(&["mutate"]).args(files).assert().success().out();
    edit(&project, "src/orders.php", "+ 390", "+ 12390");
    edit(&project, "src/stock.php", "WHERE $id = 1", "WHERE $id >= 1");
    edit(&project, "src/Tally.php", "'added'", "'summed'");
    Site { project, mutated }
}
