//! A small shop that is locked once. Each test gets a copy, committed to git.

use crate::common::{Printed, Project, phpunit};
use assert_cmd::assert::Assert;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub const SUITE: &str = "tests/current-behaviour";
pub const CODE: &str = "src/code.php";
pub const CART: &str = "src/Cart.php";
pub const HELPERS: &str = "src/helpers.php";

const FILES: [(&str, &str); 6] = [
    (
        "boot.php",
        r"<?php
spl_autoload_register(function ($class) {
    $file = __DIR__ . '/src/' . basename(strtr($class, '\\', '/')) . '.php';
    is_file($file) && require $file;
});
require __DIR__ . '/src/helpers.php';
define('CURRENCY', currency());
",
    ),
    (
        CART,
        r"<?php
namespace Shop;

class Cart
{
    const FREE_FROM = 100;

    private array $items = [];
    private int $edits = 0;

    public function add(string $sku, int $price): static
    {
        $this->items[$sku] = $price;
        $this->edits++;
        return $this;
    }

    public function total(): array
    {
        $net = array_sum($this->items);
        return ['net' => $net, 'vat' => vat($net), 'shipping' => $this->shipping($net)];
    }

    public function pricer(): \Closure
    {
        return fn (string $sku) => $this->items[$sku];
    }

    private function shipping(int $net): int
    {
        return $net >= self::FREE_FROM ? 0 : 5;
    }
}
",
    ),
    (
        HELPERS,
        r"<?php
function currency() { return 'EUR'; }

function vat($net)
{
    return intdiv($net, 4);
}

function discount($price, $percent)
{
    return $price - intdiv($price * $percent, 100);
}

function label($text)
{
    return '<' . $text . ' ' . CURRENCY . '>';
}

function left() { return side('left'); }
function right() { return side('right'); }

function order(Shop\Cart $cart)
{
    return ['carts' => [(object) ['cart' => clone $cart]], 'class' => $cart::class];
}

function note($text)
{
    file_put_contents('notes.txt', $text);
    file_put_contents('audit.txt', 'noted');
    return strlen($text);
}

function steps($last)
{
    for ($step = 1; $step <= $last; $step++) {
        yield $step;
    }
}

function never_called()
{
    return 1;
}

function side($name) { return strtoupper($name); }
",
    ),
    ("page.php", "<?php\nrequire __DIR__ . '/boot.php';\necho label(vat(40));\n"),
    (
        "run.php",
        r"<?php
require __DIR__ . '/boot.php';
$cart = new Shop\Cart();
$cart->add('tea', 40)->total();
$cart->add('pot', 80)->total();
$cart->pricer();
order($cart);
discount(200, 10);
discount(50, 0);
label('a');
left();
right();
note('hello');
iterator_to_array(steps(2));
",
    ),
    ("asis.toml", "include = ['src', 'page.php']\nbootstrap = 'boot.php'\n"),
];

static LOCKED: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let shop = Shop(Project::new(&FILES));
    shop.record();
    shop.0.asis(&["record", "--", "php", "page.php"]).assert().success();
    shop.asis(&["generate"]).success();
    let mut files = shop.files("");
    files.retain(|path, _| !path.ends_with(".txt"));
    files
});

pub struct Shop(pub Project);

impl Shop {
    pub fn new() -> Self {
        let files = Vec::from_iter(LOCKED.iter().map(|(path, text)| (&**path, &**text)));
        let shop = Self(Project::new(&files));
        shop.git(&["init"]);
        shop.commit();
        shop
    }

    /// Another program, locked and committed. None of its observations is outer, or has an outer one.
    pub fn of(code: &str, traffic: &str) -> Self {
        let shop = Self(Project::new(&[
            (CODE, &format!("<?php {code}")),
            ("run.php", &format!("<?php require '{CODE}'; {traffic}")),
            ("asis.toml", "include = ['src']\n"),
        ]));
        shop.record();
        shop.asis(&["generate"]).success();
        for (path, text) in
            shop.files(SUITE).iter().filter(|it| it.0.ends_with("/observations.json"))
        {
            let mut all: Vec<serde_json::Map<String, Value>> = serde_json::from_str(text).unwrap();
            all.retain(|it| !it.contains_key("steps"));
            all.iter_mut().for_each(|it| it.retain(|key, _| key != "outer" && key != "within"));
            match all.is_empty() {
                true => std::fs::remove_file(shop.0.path(path)).unwrap(),
                false => shop.0.write(path, serde_json::to_string_pretty(&all).unwrap()),
            }
        }
        shop.git(&["init"]);
        shop.commit();
        shop
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> Assert {
        let mut git = self.0.command("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@b"]).args(arguments);
        let asis = std::path::Path::new(env!("CARGO_BIN_EXE_asis"));
        Assert::new(git.env("ASIS", asis).output().expect("these tests need git"))
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]).success();
        self.git(&["commit", "--message=edit"]).success();
    }

    pub fn record(&self) {
        self.0.record();
    }

    pub fn asis(&self, arguments: &[&str]) -> Assert {
        self.0.asis(arguments).assert()
    }

    /// The report of `asis check --json`, whose status must fit it.
    #[track_caller]
    pub fn check(&self, arguments: &[&str]) -> Value {
        let result = self.asis(&[&["check", "--json"], arguments].concat());
        assert!(!result.out().is_empty(), "{}", result.err());
        let report = result.json();
        result.code(i32::from(report["failed"] != 0));
        report
    }

    pub fn phpunit(&self) -> Assert {
        self.asis(&["exec", "--", "php", &phpunit(), "-c", &format!("{SUITE}/phpunit.xml")])
    }

    #[track_caller]
    pub fn edit(&self, file: &str, find: &str, replace: &str) {
        let text = self.0.read(file);
        assert!(text.contains(find), "no {find:?} in {file}");
        self.0.write(file, text.replace(find, replace));
    }

    /// The texts below a folder, without what git and asis keep for themselves.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let all = walkdir::WalkDir::new(self.0.path(folder)).into_iter().flatten();
        let name = |it: walkdir::DirEntry| {
            it.path().strip_prefix(&self.0.root).unwrap().to_str().unwrap().to_owned()
        };
        let names = all.filter(|it| it.file_type().is_file()).map(name);
        names
            .filter(|it| !it.starts_with('.') && !it.ends_with(".age"))
            .map(|it| (it.clone(), self.0.read(&it)))
            .collect()
    }

    /// Edits each observation of a function, and returns the id of the first.
    pub fn revise(&self, function: &str, edit: impl Fn(&mut Value)) -> String {
        let files = self.files(SUITE).into_iter().filter(|it| it.0.ends_with("/observations.json"));
        let mut files =
            files.map(|(path, text)| (path, serde_json::from_str::<Vec<Value>>(&text).unwrap()));
        let (path, mut all) = files.find(|(_, all)| all[0]["function"] == function).unwrap();
        all.iter_mut().for_each(edit);
        self.0.write(&path, serde_json::to_string_pretty(&all).unwrap());
        all[0]["id"].as_str().unwrap().into()
    }

    /// Every observation by its id.
    pub fn observations(&self) -> BTreeMap<String, Value> {
        let files = self.files(SUITE).into_iter().filter(|it| it.0.ends_with("/observations.json"));
        let all = files.flat_map(|(_, text)| serde_json::from_str::<Vec<Value>>(&text).unwrap());
        all.map(|entry| (entry["id"].as_str().unwrap().into(), entry)).collect()
    }
}

/// One field of each object in a list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|it| it[field].as_str().unwrap()).collect()
}
