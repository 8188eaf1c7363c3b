//! Replay answers as the recorded PHP did: its extensions, its settings and its environment.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked, program};
use crate::servers::Web;

fn site(code: &str, index: &str) -> Project {
    let index = format!("<?php require __DIR__ . '/{CODE}'; {index}");
    Project::new(&[(CODE, &format!("<?php {code}")), ("index.php", &index)])
}

#[test]
fn a_server_with_fewer_extensions_and_other_settings_is_imitated() {
    let code = "if (!function_exists('mb_strlen')) { function mb_strlen($text) { return -1; } }
        function has_pdo(): bool { return extension_loaded('pdo') || class_exists('PDO'); }
        function uploads(): string { return ini_get('max_file_uploads'); }
        function facts(): array {
            return [mb_strlen('abc'), defined('STDIN'), defined('MB_CASE_UPPER'), ini_get('mbstring.language'),
                function_exists('exec'), http_build_query(['a' => 1, 'b' => 2]), count(get_loaded_extensions())];
        }";
    let project = site(code, "echo json_encode([has_pdo(), uploads(), facts()]);");
    let settings = [
        "zend_extension=opcache",
        "opcache.file_update_protection=0",
        "max_file_uploads=7",
        "disable_functions=exec",
        "arg_separator.output=+",
    ];
    let options =
        Vec::from_iter(["-n"].into_iter().chain(settings.iter().flat_map(|it| ["-d", it])));
    let web = Web::recorded_with(&project, &options, &[]);
    assert!(web.get("/", "").contains(r#"[false,"7",[-1,false,false,false,false,"a=1+b=2","#));
    drop(web);
    let locked = Locked::generate(project).with_extension().holds_requests(1);
    assert_eq!((locked.tests("has_pdo"), locked.tests("uploads")), (1, 1), "{:#}", locked.report);
    locked.breaks("return -1", "return -2");
}

#[test]
fn a_web_request_that_comes_to_read_more_gets_what_was_recorded() {
    let code = "$page = 'hello ' . $_GET['name'];";
    let project = site(code, "echo $page;");
    let web = Web::recorded(&project);
    web.get("/?name=ann&page=2", "");
    drop(web);
    let same = "= ($_GET['page'] === '2' && getenv('SHOP_REGION') === 'north' && getenv('SHOP_NONE') === false ? 'hello ' : '')";
    Locked::generate(project).with_extension().holds_requests(1).keeps("= 'hello '", same);
}

#[test]
fn a_run_knows_which_variables_were_set_and_never_reads_this_machines() {
    let code = "function name(): string { putenv('SHOP_MODE=fast'); return getenv('SHOP_NAME'); }";
    let project = program(code, "echo name();");
    let mut record = project.asis(&["record", "--", "php", "run.php"]);
    record.env("SHOP_NAME", "Teas").env("SHOP_OWNER", "Quentin").assert().success();
    project.asis(&["generate", "--only", "run.php"]).assert().success();
    let check = |addition: &str| {
        let edited = code.replace("return ", &format!("return {addition} . "));
        project.write(CODE, format!("<?php {edited}"));
        let mut check = project.asis(&["check"]);
        check.env("SHOP_OWNER", "Mine").env("SHOP_NEW", "Mine").assert()
    };
    check("getenv('SHOP_NEW')").success();
    check("(getenv('SHOP_MODE') === 'fast' ? '' : 'slow')").success();
    check("substr(getenv('SHOP_OWNER'), 0, 0)").code(1).prints("its value is not stored");
    check("''").success();
    let fixture = Locked::generate(project).fixture_of_script("run.php").to_string();
    assert!(fixture.contains("SHOP_OWNER") && !fixture.contains("Quentin"));
}

#[test]
fn constants_that_only_a_class_names_come_with_its_calls() {
    let code = "trait Sized { public int $size = PAGE_SIZE; }
        interface Themed { const THEME = THEME_NAME . '.css'; }
        enum Level: string { case Low = LEVEL_PREFIX . 'low'; }
        class Page implements Themed { use Sized; public function size(): int { return $this->size; } }
        class Link { const TARGET = Page::THEME; }
        function page(): Page { return new Page(); }
        function theme(): string { return Link::TARGET; }
        function low(): string { return Level::Low->value; }";
    let project = program(code, "");
    let run = format!(
        "<?php define('PAGE_SIZE', strlen('four')); define('THEME_NAME', strtolower('DARK')); define('LEVEL_PREFIX', trim(' l-'));
        require __DIR__ . '/{CODE}'; new Page(); Link::TARGET; Level::Low; page()->size(); theme(); low();"
    );
    project.write("run.php", run);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project).with_extension().locks_all();
    locked.project.asis(&["check"]).assert().success();
    locked.breaks("'.css'", "'.less'").breaks("'low'", "'lo'");
}
