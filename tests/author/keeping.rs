//! A kept test stays in the suite, and stays green, whatever asis does later.

use crate::common::{Printed, Project};
use crate::server::Server;
use crate::shop::*;
use serde_json::Value;

const CARRIER: &str = r"Shop\Shipping::carrier";

fn keep(
    project: &Project,
    function: &str,
    reply: &str,
    flags: &[&str],
) -> assert_cmd::assert::Assert {
    project.write("answer.md", reply);
    project.asis(&["author", function, "--reply", "answer.md"]).args(flags).assert()
}

#[test]
fn kept_tests_outlast_generate_and_minimize_and_notice_a_change() {
    let project = shop();
    let fixture =
        project.read(&format!("{SUITE}/observations/Shop/Shipping.carrier/observations.json"));
    let entries: Vec<Value> = serde_json::from_str(&fixture).unwrap();
    let replay = |it: &Value| {
        format!("$this->assertBehavesAsObserved('Shop/Shipping.carrier', {});", it["id"])
    };
    let test =
        format!("function testCarrier() {{ {} }}", String::from_iter(entries.iter().map(replay)));
    keep(&project, CARRIER, &reply_for("Carrier", &test), &[])
        .code(1)
        .prints("needs-asis-extension");
    let test =
        format!("/** @group needs-asis-extension */ #[Group('needs-asis-extension')] {test}");
    keep(&project, CARRIER, &reply_for("Carrier", &test), &[]).success();
    let rows = "public static function rows(): array { return [[499, 'flat'], [500, 'free']]; }
        /** @dataProvider rows */ #[DataProvider('rows')]
        public function testFee(int $total, string $fee): void { self::assertSame($fee, Shipping::fee($total)); }";
    keep(&project, FEE, &reply(rows), &[]).success().prints("kept 2 tests");
    let kept = project.read(KEPT);

    project.asis(&["generate", "--minimize"]).assert().success().says("Dropped");
    assert_eq!(project.read(KEPT), kept);
    run_suite(&project).success();
    project.asis(&["lint"]).assert().success();

    let server = Server::start([]);
    author(&project, &server, &[]).assert().success().prints("already has");
    assert!(server.requests().is_empty());

    project.write("src/Shipping.php", CODE.replace(">=", ">"));
    run_suite(&project).failure().prints("ShippingFeeAuthoredTest");
}

#[test]
fn a_suite_with_a_test_for_pest_is_not_turned_into_one_for_phpunit() {
    let project = shop();
    project.write(KEPT, format!("<?php\n// asis author: {FEE}, for Pest\n"));
    project
        .asis(&["generate", "--framework", "phpunit"])
        .assert()
        .code(2)
        .says("is written for Pest");
}

#[test]
#[ignore = "needs Pest 3"]
fn real_pest_tries_a_reply_confined() {
    let pest =
        std::env::var("ASIS_TEST_PEST").expect("set ASIS_TEST_PEST to the path of Pest 3's script");
    let (project, flags) = (shop(), ["--pest", &pest]);
    project.asis(&["generate"]).args(flags).assert().success();
    let reply = |rows: &str| {
        format!(
            r"<?php
use Asis\CurrentBehaviourTestCase;
use Shop\Shipping;

uses(CurrentBehaviourTestCase::class)->group('current-behaviour');

it('currently charges', function (int $total, string $fee) {{
    expect(Shipping::fee($total))->toBe($fee);
}})->with({rows});"
        )
    };
    let target = project.beside("written");
    for (rows, fault) in [
        ("[[499, 'free']]", "two strings are identical"),
        ("[[499, 'flat']]", "still pass"),
        ("[[499, 'flat']])->skip(", "keep the frame"),
        (&format!("fn () => [[499, touch('{}')]]", target.display()), "touch (files)"),
    ] {
        keep(&project, FEE, &reply(rows), &flags).code(1).prints(fault);
    }
    assert!(!target.exists());
    keep(&project, FEE, &reply("[[499, 'flat'], [500, 'free']]"), &flags)
        .success()
        .prints("kept 2 tests");
    let line = ["exec", "--", "php", &pest, "--configuration", &format!("{SUITE}/phpunit.xml")];
    project.asis(&line).assert().success().prints("currently charges");
}
