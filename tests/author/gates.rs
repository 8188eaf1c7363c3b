//! What a reply must pass, and what the model is told when it does not.

use crate::common::Printed;
use crate::server::{Answer, Server};
use crate::shop::*;

#[test]
fn a_tautological_a_wrong_and_a_weak_reply_go_back_until_a_good_one_comes() {
    let project = shop();
    let replies = [
        one_test("Shipping::fee(499); self::assertTrue(true);"),
        one_test("self::assertSame('free', Shipping::fee(499));"),
        one_test("self::assertSame('flat', Shipping::fee(499));"),
        good(),
    ];
    let (server, mut before) = (Server::start(replies.iter().map(Answer::whole)), files(&project));
    let report =
        author(&project, &server, &["--json", "--attempts", "4"]).assert().success().json();
    let gates = gates_of(&report);
    assert_eq!(
        Vec::from_iter(gates.iter().map(|it| &it.0)),
        ["lint", "run", "mutants"],
        "{gates:#?}"
    );

    let requests = server.requests();
    let told = ["own-input", "-'free'\n+'flat'", "+        return $total > self::FREE_FROM;"];
    for ((request, reply), part) in requests[1..].iter().zip(&replies).zip(told) {
        let [("user", prompt), ("assistant", last), ("user", verdict)] = request.turns()[..] else {
            panic!("{:#?}", request.body);
        };
        assert_eq!((prompt, last), (requests[0].last_turn(), reply.trim()));
        assert!(verdict.contains(part), "{verdict}");
    }

    let function = &report["functions"][0];
    assert!(function["status"] == "kept" && function["tests"] == 1, "{function:#}");
    assert_eq!(function["suggestions"][0], "a negative total");
    before.insert(KEPT.into(), project.read(KEPT));
    assert_eq!(files(&project), before);
    assert!(before[KEPT].contains("not a specification") && !before[KEPT].contains("negative"));

    // The mutants of the private helper count, and those of the other methods do not.
    for other in ["Shipping.carrier", "Shipping.weigh"] {
        std::fs::remove_dir_all(project.path(&format!("{SUITE}/observations/Shop/{other}")))
            .unwrap();
    }
    let scores = project.asis(&["mutate", "src", "--json", "--min-msi", "0"]).assert().json();
    assert!(
        scores["killed"].as_u64() >= Some(3) && scores["killed"] == function["mutants"],
        "{scores:#}"
    );
}

#[test]
fn what_would_pass_without_testing_is_turned_away_unrun() {
    let before = |code: &str| one_test(&format!("{code} {EXACT}"));
    let beside = |code: &str| good().replace("\n}\n```", &format!("\n}}\n{code}\n```"));
    assert_rejected(
        &shop(),
        &[
            ("I would test the boundary.".into(), "parse", "no fenced block"),
            (one_test("self::assertSame('flat', "), "parse", "at line"),
            (reply(""), "frame", "never calls `fee`"),
            (reply("private function fee(): void {}"), "lint", "no test"),
            (one_test("Shipping::fee(1);"), "lint", "no-assertion"),
            (before("$unused = $this->createStub(\\Countable::class);"), "lint", "unused-stub"),
            (before("/* @asis-lint-ignore */"), "frame", "exempted"),
            (before("exit(0);"), "frame", "`exit`"),
            (before("eval('die;');"), "frame", "`eval`"),
            (before("require_once 'run.php';"), "frame", "`require`"),
            (before("$this->markTestSkipped();"), "frame", "skipped"),
            (before("\\Asis\\Runtime\\Fence::guard(null);"), "frame", "namespace `Asis`"),
            (before("self::assertFileExists('run.php');"), "frame", "on files"),
            (
                reply(&format!("/** @runInSeparateProcess */ function testFee() {{ {EXACT} }}")),
                "frame",
                "processes",
            ),
            (reply("function assertPostConditions(): void {} // fee"), "frame", "hooks"),
            (
                good().replace(
                    "extends CurrentBehaviourTestCase",
                    "extends \\PHPUnit\\Framework\\TestCase",
                ),
                "frame",
                "frame",
            ),
            (good().replace("current-behaviour", "unit"), "frame", "its group"),
            (beside("function fee() {}"), "frame", "no function"),
            (beside("touch('x');"), "frame", "nothing beside it"),
        ],
    );
}

#[test]
fn a_reply_that_ends_or_skips_by_other_means_is_not_green() {
    let before = |code: &str| one_test(&format!("{code} {EXACT}"));
    let project = shop();
    project.write("src/Shipping.php", format!("{CODE} function leave() {{ exit(0); }}"));
    let provided = "/** @dataProvider rows */ #[DataProvider('rows')]";
    let leaving = format!(
        "public static function rows(): array {{ \\Shop\\leave(); }} {provided} function testFee() {{ {EXACT} }}"
    );
    assert_rejected(
        &project,
        &[
            (before("\\Shop\\leave();"), "run", "ended by exit"),
            (reply(&leaving), "run", "does not end well"),
            (before("$this->{'markTest' . 'Skipped'}();"), "run", "skipped"),
        ],
    );
}

#[test]
fn a_reply_that_needs_an_order_is_rejected() {
    let members = format!(
        "private static int $runs = 0;
        public function testFirst(): void {{ self::$runs++; {EXACT} }}
        public function testSecond(): void {{ self::assertSame('free', Shipping::fee(499 + self::$runs)); }}"
    );
    assert_rejected(&shop(), &[(reply(&members), "order", "`testSecond` fails")]);
}

#[test]
fn a_reply_that_never_ends_is_stopped() {
    let project = shop();
    project.write("asis.toml", "generate.case_timeout = '400ms'");
    assert_rejected(&project, &[(one_test(&format!("{EXACT} while (true);")), "run", "in time")]);
}
