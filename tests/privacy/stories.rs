//! What a driver passed, got and carries along is as private as any call, also when `refresh` carves anew.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked, program};
use crate::servers::Web;
use crate::suite::{assert_lacks, readable, unsealed};

#[test]
fn a_story_holds_no_secret_of_its_steps_or_of_the_drivers_source() {
    let code = "
        class Account {
            private array $options = [];
            function unlock(string $pin): void { $this->options['tries'] = strlen($pin); }
            function set(string $name, string $value): void { $this->options[$name] = $value; }
            function fill(callable $from): void { $this->options += $from(); }
            function size(): int { return count($this->options); }
        }
        function greet(): int { global $apiKey; return strlen($apiKey); }";
    let traffic = "
        $apiKey = 'Gl0bal7Heron22';
        function settings(): array { return ['secret' => 'Carried4Lynx88']; }
        $account = new Account();
        $account->unlock('q7z');
        $account->fill(fn () => ['password' => 'Closure9Vole31'] + settings());
        echo $account->size(), greet();
        for ($at = 100; $at < 200; $at++) {
            ($other = new Account())->set('password', \"wombat{$at}x\");
            echo $other->size();
        }";
    let locked = Locked::new(code, traffic).with_extension().locks_all();
    assert!(readable(&locked.project).contains("\"@source\": \"fn () => ['password' => '"));
    locked.hides("\"q7z\"|'q7z'|Heron|Lynx|Vole31|wombat").breaks("count(", "2 * count(");
}

#[test]
fn a_long_story_is_sealed_if_its_driver_read_the_world() {
    let project = program(
        "function initial(string $name): string { return $name[0]; }",
        "foreach (file(__DIR__ . '/.customers') as $name) { echo initial($name); }",
    );
    project.write(".customers", String::from_iter((0..60).map(|it| format!("Quenneville {it}\n"))));
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project).with_extension().locks_all();
    assert!(locked.is_sealed("initial") && locked.stories("initial")[0].is_null());
    assert!(unsealed(&locked.project).matches("Quenneville").count() >= 40);
}

#[test]
fn refresh_finds_the_secrets_of_a_sealed_request_without_its_recording() {
    let code = r#"<?php
        function check(array $row, string $given): bool { return md5($row[1]) === $given; }
        $db = new PDO('sqlite:' . __DIR__ . '/../site.db');
        $row = $db->query('SELECT mail, password, code FROM customer')->fetch(PDO::FETCH_NUM);
        echo check($row, $_GET['proof']) ? 'in' : 'out', crc32($row[1]), crc32($row[2]), Door::open($row[2]);
        class Door { static function open(#[SensitiveParameter] string $word): int { return strlen($word); } }"#;
    let project = Project::new(&[
        (CODE, code),
        ("index.php", &format!("<?php require __DIR__ . '/{CODE}';")),
    ]);
    let seed = "(new PDO('sqlite:site.db'))->exec(\"CREATE TABLE customer AS \
        SELECT 'ottilie@example.org' mail, 'marbleorchard' password, 'quietheron' code\");";
    assert!(project.command("php").args(["-r", seed]).status().unwrap().success());
    let web = Web::recorded(&project);
    assert!(web.get("/index.php?proof=none", "").contains("out"));
    drop(web);
    std::fs::remove_file(project.path("site.db")).unwrap();
    let secrets = "ottilie|marbleorchard|quietheron";
    let locked = Locked::generate(project).with_extension().hides(secrets);
    let project = &locked.project;
    project.recordings().iter().for_each(|it| std::fs::remove_file(it).unwrap());

    project.write(CODE, code.replace("check(", "verify(").replace("open(", "enter("));
    let said = project.asis(&["refresh"]).assert().success().prints("Door::enter\n  verify").out();
    assert_lacks(&(readable(project) + &said), secrets);
    locked.fenced().success();
}

#[test]
fn a_story_connects_with_each_machines_own_password() {
    let code = "class Repo {
        private PDO $db;
        function __construct() { $this->db = new PDO('sqlite::memory:', 'shop', 'Db7harbourLamp421'); }
        function next(int $n): int { return $this->db->query(\"SELECT $n + 1\")->fetchColumn(); }
    }";
    let locked = Locked::new(code, "echo (new Repo())->next(1);").with_extension().hides("harbour");
    assert_eq!(locked.stories("Repo.next")[0]["steps"][1]["output"], 2);
    locked.keeps("Db7harbourLamp421", "the one of this machine").breaks("+ 1", "+ 2");
}
