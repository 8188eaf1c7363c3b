//! A small locked project, and replies about it.

use crate::common::{Printed, Project, phpunit};
use crate::server::{Answer, Server};
use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::LazyLock;

pub const KEY: &str = "a-key-for-this-test";
pub const SUITE: &str = "tests/current-behaviour";
pub const FEE: &str = r"Shop\Shipping::fee";
pub const KEPT: &str = "tests/current-behaviour/CurrentBehaviour/Shop/ShippingFeeAuthoredTest.php";

pub const CODE: &str = r#"<?php
namespace Shop;

/** Prices parcels. */
final class Shipping
{
    private const FREE_FROM = 500;
    private const PASSWORD = 'hunter-4711';

    /**
     * The fee in cents.
     */
    public static function fee(int $total): string
    {
        return self::isFree($total) ? 'free' : 'flat';
    }

    public static function carrier(string $name): string
    {
        return (string) getenv($name);
    }

    public static function weigh(Parcel $parcel): int
    {
        return $parcel->grams;
    }

    private static function isFree(int $total): bool
    {
        return $total >= self::FREE_FROM;
    }
}

final class Parcel
{
    public function __construct(public int $grams)
    {
    }
}

final class Draft
{
    public function __construct(private string $path)
    {
    }

    public function __destruct()
    {
        touch($this->path);
    }
}
"#;
const TRAFFIC: &str = r"<?php
require __DIR__ . '/src/Shipping.php';
array_map(Shop\Shipping::fee(...), [20, 499, 500]);
array_map(Shop\Shipping::carrier(...), ['CARRIER', 'COURIER', 'POST']);
Shop\Shipping::weigh(new Shop\Parcel(250));
";

/// Each file but asis's caches, by its path from the root.
pub fn files(project: &Project) -> BTreeMap<String, String> {
    let all = walkdir::WalkDir::new(&project.root)
        .into_iter()
        .filter_entry(|it| it.file_name() != ".asis");
    let paths = all.map(Result::unwrap).filter(|it| it.file_type().is_file());
    let names =
        paths.map(|it| it.path().strip_prefix(&project.root).unwrap().display().to_string());
    names.map(|name| (name.clone(), project.read(&name))).collect()
}

/// It is recorded and locked once, and copied for each test.
pub fn shop() -> Project {
    static LOCKED: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
        let project = Project::new(&[("src/Shipping.php", CODE), ("run.php", TRAFFIC)]);
        project.record_sources();
        project.asis(&["generate"]).assert().success();
        files(&project)
    });
    Project::new(&Vec::from_iter(LOCKED.iter().map(|(path, text)| (&**path, &**text))))
}

/// A reply with these members in the class for a method of `Shipping`.
pub fn reply_for(method: &str, members: &str) -> String {
    format!(
        r"Here are the tests.

```php
<?php

namespace Tests\CurrentBehaviour\Shop;

use Asis\CurrentBehaviourTestCase;
use PHPUnit\Framework\Attributes\{{DataProvider, Group}};
use Shop\Shipping;

/** @group current-behaviour */
#[Group('current-behaviour')]
final class Shipping{method}AuthoredTest extends CurrentBehaviourTestCase
{{
{members}
}}
```

Suggestions:
- a negative total
"
    )
}

pub fn reply(members: &str) -> String {
    reply_for("Fee", members)
}

/// A reply with one test of these statements.
pub fn one_test(body: &str) -> String {
    reply(&format!("public function testFee(): void {{ {body} }}"))
}

pub const EXACT: &str =
    "self::assertSame('flat', Shipping::fee(499)); self::assertSame('free', Shipping::fee(500));";

pub fn good() -> String {
    one_test(EXACT)
}

pub fn author(project: &Project, server: &Server, flags: &[&str]) -> Command {
    let mut command = project.asis(&["author", FEE, "--url", &server.url, "--model", "m"]);
    command.args(flags).env("ASIS_AUTHOR_KEY", KEY);
    command
}

/// Has each reply tried in turn. None may be kept, and no file may change. Returns each gate and detail.
pub fn rejections(project: &Project, replies: &[String]) -> Vec<(String, String)> {
    let (server, before) = (Server::start(replies.iter().map(Answer::whole)), files(project));
    let flags = ["--json", "--attempts", &replies.len().to_string()];
    let report = author(project, &server, &flags).assert().code(1).json();
    assert_eq!(report["functions"][0]["status"], "rejected");
    assert_eq!(server.requests().len(), replies.len());
    assert_eq!(files(project), before);
    gates_of(&report)
}

pub fn gates_of(report: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let all = report["functions"][0]["rejections"].as_array().unwrap().iter();
    all.map(|it| (text(&it["gate"]), text(&it["detail"]))).collect()
}

/// Each case is a reply, the gate that stops it and a part of what is said.
#[track_caller]
pub fn assert_rejected(project: &Project, cases: &[(String, &str, &str)]) {
    let replies = Vec::from_iter(cases.iter().map(|it| it.0.clone()));
    for ((reply, gate, part), (found, detail)) in cases.iter().zip(rejections(project, &replies)) {
        assert!(found == *gate && detail.contains(part), "{reply}\n{found}: {detail}");
    }
}

pub fn run_suite(project: &Project) -> Assert {
    project.asis(&["exec", "--", "php", &phpunit(), "-c", &format!("{SUITE}/phpunit.xml")]).assert()
}
