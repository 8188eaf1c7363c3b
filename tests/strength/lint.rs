//! `asis lint`

use crate::common::{Printed, Project};

const STUB: &str =
    "$rates = $this->createStub(Rates::class); $rates->method('vat')->willReturn(25);";

fn class(members: &str) -> String {
    format!("<?php\nfinal class CartTest extends TestCase\n{{\n{members}\n}}\n")
}

/// The rule of each finding in one file.
fn rules(code: &str) -> Vec<String> {
    let report =
        Project::new(&[("tests/CartTest.php", code)]).asis(&["lint", "--json"]).assert().json();
    assert_eq!(report["tests"], 1, "{code}");
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["rule"].as_str().unwrap().into())
        .collect()
}

/// A body that calls `expect(` is run as a Pest test.
#[track_caller]
fn holds(rule: &str, weak: &[&str], sound: &[&str]) {
    let of = |body: &str| {
        let body = body.replace("STUB", STUB);
        rules(&match body.contains("expect(") {
            true => format!("<?php\nit('adds', function () {{ {body} }});"),
            false => class(&format!("public function testIt(): void {{ {body} }}")),
        })
    };
    weak.iter().for_each(|body| assert_eq!(of(body), [rule], "{body}"));
    sound.iter().for_each(|body| assert_eq!(of(body), [""; 0], "{body}"));
}

#[test]
fn no_assertion() {
    holds(
        "no-assertion",
        &[
            "(new Cart())->add('tea');",
            "STUB total($rates); /* $this->assertTrue(true); */",
            "$cart = total(); expect($cart);",
        ],
        &[
            "$this->expectException(Full::class); add('tea');",
            "$log = $this->createMock(Log::class); $log->expects($this->once())->method('put'); add($log);",
            "$this->inheritedCheck(add('tea'));",
            "get('/')->assertStatus(200);",
            "$this->markTestSkipped('later');",
        ],
    );
    let helper = |body| {
        class(&format!(
            "#[Test] function adds() {{ $this->go(); }} private function go() {{ {body} }}"
        ))
    };
    assert_eq!(rules(&helper("add();")), ["no-assertion"]);
    assert_eq!(rules(&helper("self::assertSame(1, add());")), [""; 0]);
    assert_eq!(rules("<?php test('adds', fn () => add());"), ["no-assertion"]);
    assert_eq!(rules("<?php test('adds', fn () => add())->throws(Full::class);"), [""; 0]);
    assert_eq!(rules(&class("/** @test @asis-lint-ignore */ function adds() { add(); }")), [""; 0]);
}

#[test]
fn assertion_on_the_tests_own_input() {
    holds(
        "own-input",
        &[
            "add('tea'); $this->assertTrue(true);",
            "$order = ['sku' => 'tea']; place($order); $this->assertSame('tea', $order['sku']);",
            "$total = total(); $this->assertEquals($total, $total);",
            "$items = [1, 2]; total($items); expect($items)->toHaveCount(2);",
        ],
        &[
            "$items = [2, 1]; sort($items); $this->assertSame([1, 2], $items);",
            "$ran = false; run(function () use (&$ran) { $ran = true; }); $this->assertTrue($ran);",
            "$sku = 'tea'; $this->assertSame($sku, first([$sku]));",
            "$this->assertSame(25, Rates::VAT);",
        ],
    );
}

#[test]
fn assertion_on_what_a_mock_was_told() {
    holds(
        "mock-echo",
        &[
            "STUB $this->assertSame(25, $rates->vat());",
            "STUB $this->assertSame(25, (new Cart($rates))->vat());",
            "$m = $this->createMock(R::class); $m->expects($this->once())->method('a')->willReturn(true); $this->assertTrue($m->a());",
            "$m = Mockery::mock(R::class); $m->shouldReceive('vat')->andReturn(25); $vat = $m->vat(); expect($vat)->toBe(25);",
        ],
        &[
            "STUB $this->assertSame(125, gross(100, $rates));",
            "STUB expect(vat($rates))->toBe(25)->and(net($rates))->toBe(80);",
        ],
    );
}

#[test]
fn only_not_null() {
    holds(
        "only-not-null",
        &[
            "$this->assertNotNull(total());",
            "self::assertTrue(total() !== null);",
            "expect(total())->not->toBeNull();",
        ],
        &[
            "$this->assertNull(total());",
            "$a = total(); $this->assertNotNull($a); $this->assertSame(5, $a);",
            "expect(total())->toBeNull();",
        ],
    );
}

#[test]
fn only_a_type_check() {
    holds(
        "only-type",
        &[
            "$this->assertInstanceOf(Cart::class, make());",
            "$a = items(); $this->assertNotNull($a); $this->assertTrue(is_array($a));",
            "expect(total())->toBeInt();",
        ],
        &["$this->assertTrue(is_email('a@example.org'));", "expect(total())->toBeInt()->toBe(5);"],
    );
}

#[test]
fn unused_stub() {
    holds(
        "unused-stub",
        &[
            "STUB $this->assertSame(5, total());",
            "$log = Mockery::mock(Log::class); expect(total())->toBe(5);",
        ],
        &[
            "STUB $this->assertSame(5, total(fn () => $rates));",
            "STUB $this->rates = $rates; $this->assertSame(5, total());",
        ],
    );
}

#[test]
fn findings_have_a_file_a_line_an_annotation_and_status_1() {
    let test =
        b"<?php // caf\xe9\r\n\r\nit(\"is 100%\\n::stop\", function () {\r\n    add();\r\n});\r\n";
    let project = Project::new(&[]);
    project.write("tests/a,b.php", test);
    project
        .asis(&["lint", "--github"])
        .assert()
        .code(1)
        .prints("tests/a,b.php:3: no-assertion: ")
        .prints("\n::error file=tests/a%2Cb.php,line=3,title=asis lint no-assertion::`is 100%25\\n::stop` ");
    project.write("asis.toml", "[lint]\nignore = ['no-assertion']");
    project.asis(&["lint"]).assert().success().prints("0 findings in 1 test.");
}

#[test]
fn nothing_to_check_is_never_green() {
    let project = Project::new(&[("tests/helpers.php", "<?php function go() {}")]);
    project.asis(&["lint"]).assert().code(2).says("no PHPUnit or Pest test");
    project.asis(&["lint", "nowhere"]).assert().code(2).says("nowhere does not exist");
    project.asis(&["lint", "--ignore", "typo"]).assert().code(2).says("the rules are");
    project.write("tests/BrokenTest.php", "<?php\nclass {");
    project.asis(&["lint"]).assert().code(1).says("BrokenTest.php was not checked: line 2");
}
