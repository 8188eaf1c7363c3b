//! Objects whose destructors reach outside, long after the call.

use crate::locked::Locked;

#[test]
fn a_function_that_is_given_one_or_makes_one_gets_its_test_and_nothing_happens() {
    let code = "class Log {
            private $file;
            public function __construct(public string $path) { $this->file = fopen($path, 'a'); }
            public function add(string $line): void { fwrite($this->file, $line); }
            public function __destruct() { fclose($this->file); }
        }
        class Lock { public string $path = 'held'; public function __destruct() { unlink($this->path); } }
        function total(Log $log, int $amount): int { $log->add('total'); return $amount * 2; }
        function name(Lock $lock): string { return strtoupper($lock->path); }";
    let locked = Locked::new(
        code,
        "touch('held'); $log = new Log('log'); total($log, 4); name($lock = new Lock());",
    );
    locked.project.write("held", "");
    let locked = locked.with_extension().locks_all();
    assert_eq!(locked.fixture("name")[0]["state"]["destructors"][0], "unlink (files)");
    assert_eq!((locked.tests("total"), locked.tests("Log::__construct")), (1, 1));
    locked.project.asis(&["check"]).assert().success();
    let locked = locked.breaks("* 2", "* 3").breaks("strtoupper", "trim");
    assert!(locked.project.path("held").exists());
}
