//! Code that is loaded from a Phar, or by way of APCu.

use crate::locked::program;
use crate::server::installed;
use crate::trial::Trial;

const PACK: &str = r#"
    foreach (['Early', 'Late'] as $class) {
        $phar = new Phar("lib/$class.phar", 0, "$class.phar");
        $phar['code.php'] = "<?php class $class { static function word() { return file_get_contents(__DIR__ . '/word.txt'); } }";
        $phar['word.txt'] = $class;
        $phar->setStub("<?php Phar::mapPhar('$class.phar'); Phar::interceptFileFuncs(); require 'phar://' . __FILE__ . '/code.php'; __HALT_COMPILER();");
    }"#;

#[test]
fn phar_libraries_and_composers_apcu_autoloader() {
    let code = r#"
        require_once __DIR__ . '/../vendor/autoload.php';
        require_once __DIR__ . '/../lib/Early.phar';
        function early(): string { return Early::word() . '!'; }
        function late(): string { require_once __DIR__ . '/../lib/Late.phar'; return Late::word() . '?'; }
        function shout(string $word): string { return App\Loud::of($word); }"#;
    let project = program(code, "echo early(), late(), shout('tea');");
    let class = |name| {
        format!(
            "<?php namespace App; class {name} {{ static function of($it) {{ return strtoupper($it); }} }}"
        )
    };
    project.write("src/Loud.php", class("Loud"));
    project.write("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src"}}}"#);
    let mut composer = project.command(installed("composer").get_program());
    composer.env("COMPOSER_HOME", project.beside("composer")).env("COMPOSER_DISABLE_NETWORK", "1");
    assert!(composer.args(["-qn", "dump-autoload", "--apcu"]).status().unwrap().success());
    std::fs::create_dir(project.path("lib")).unwrap();
    let pack = project.command("php").args(["-d", "phar.readonly=0", "-r", PACK]).status();
    assert!(pack.unwrap().success());
    let trial = Trial::of(project, None);
    trial.0.project.write("src/Upper.php", class("Upper"));
    trial.keeps(&[("shout", "Loud", "Upper")]).breaks(&[("early", "!", "."), ("late", "?", ".")]);
}
