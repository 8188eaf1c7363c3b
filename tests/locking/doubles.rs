//! A collaborator that cannot be rebuilt is replaced by a double that answers the recorded calls.

use crate::locked::{Locked, program};

const VENDOR: &str = r#"<?php
    namespace Acme;
    final class Reply { public function __construct(private \XMLReader $reader) {} public function status(): string { return $this->reader->name; } }
    final class Client {
        private \XMLReader $reader;
        public function __construct() { $this->reader = \XMLReader::XML('<paid/>'); $this->reader->read(); }
        public function charge(int $cents, \Order $order): Reply { return $cents > 0 ? new Reply($this->reader) : throw new \RangeException('nothing due'); }
        public function name(): string { return $this->reader->name; }
    }
    final class Rates { public function vat(): int { return 25; } }"#;

fn locked() -> Locked {
    let code = r#"require_once __DIR__ . '/../vendor/acme.php';
        class Order { public function __construct(public string $sku) {} }
        function pay(Acme\Client $client, int $net): string {
            try { return strtoupper($client->charge($net * 2, new Order('tea'))->status()); } catch (RangeException $e) { return $e->getMessage(); }
        }
        function relay(Acme\Client $client): string { return $client->name(); }
        function gross(Acme\Rates $rates): int { return 100 + $rates->vat(); }"#;
    let project = program(
        code,
        "$client = new Acme\\Client(); pay($client, 5); pay($client, 0); relay($client); gross(new Acme\\Rates());",
    );
    project.write("vendor/acme.php", VENDOR);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    Locked::generate(project).with_extension()
}

#[test]
fn a_double_of_a_final_class_checks_its_arguments_and_returns_doubles() {
    let locked = locked();
    assert_eq!(locked.tests("pay"), 2);
    locked.fenced().success();
    locked
        .breaks("* 2", "* 3")
        .breaks("'tea'", "'jam'")
        .breaks("strtoupper", "")
        .keeps("$net * 2", "$net + $net");
}

#[test]
fn real_objects_are_kept_and_a_mere_relay_gets_no_test() {
    let locked = locked().skips("relay", "only-a-double", "");
    assert_eq!(locked.fixture("gross")[0]["input"]["rates"]["@object"], "Acme\\Rates");
}

#[test]
fn an_object_that_takes_the_number_of_a_freed_double_stays_itself() {
    let code = "require_once __DIR__ . '/../vendor/acme.php';
        class Order { public function __construct(public string $sku) {} }
        function receipt(Acme\\Client $client, Order $order): Order {
            $status = $client->charge(1, $order)->status();
            return new Order(\"$status in full\");
        }";
    let project = program(code, "receipt(new Acme\\Client(), new Order('tea'));");
    project.write("vendor/acme.php", VENDOR);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    Locked::generate(project).with_extension().locks_all().breaks("in full", "in part");
}
