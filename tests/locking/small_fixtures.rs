//! A fixture holds what its call used, and not the workings of untraced code.

use crate::common::{Printed, Project};
use crate::locked::{CODE, Locked, program};
use serde_json::json;

const LARGE_OBJECTS: &str = r#"<?php
class Service { public function __construct(public string $name) {} }
class Registry {
    public $notes;
    public function __construct(private array $services) { $this->notes = str_repeat('n', 2000); }
    public function get(string $name): Service { return $this->services[$name]; }
}
class Till {
    public $history;
    public int $calls = 0;
    public function __construct(private int $rate, private int $cap, private Registry $registry) { $this->history = range(1, 900); }
    public function fee(int $days): int { return $days * $this->rate; }
    public function mailer(): string { return $this->registry->get('service7')->name; }
    public function itself(): static { return $this; }
    public function copy(): int { return count((clone $this)->history); }
    public function mirrored(): int { return count((new ReflectionProperty($this, 'history'))->getValue($this)); }
}
function title(stdClass $page): string { return $page->title; }
"#;

#[test]
fn a_large_object_keeps_what_was_used_and_any_use_of_the_rest_is_red() {
    let traffic = "<?php require 'src/code.php';
        for ($i = 0; $i < 500; $i++) { $services[\"service$i\"] = new Service(\"name $i\"); }
        $till = new Till(3, 50, new Registry($services));
        $till->fee(2); $till->mailer(); $till->itself(); $till->copy(); $till->mirrored();
        title((object) ['title' => 'Tea', 'body' => str_repeat('b', 3000)]);";
    let project = Project::new(&[(CODE, LARGE_OBJECTS), ("run.php", traffic)]);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project).with_extension().locks_all();
    assert_eq!(
        locked.fixture("Till.fee")[0]["this"],
        json!({"@object": "Till", "@omitted": "history registry", "rate": 3, "cap": 50})
    );
    for function in ["Till.mailer", "Till.itself", "title"] {
        assert!(locked.fixture(function).to_string().len() < 600, "{}", locked.fixture(function));
    }
    for function in ["Till.copy", "Till.mirrored"] {
        assert!(!locked.fixture(function).to_string().contains("service9"), "{function}");
    }

    let fee = "return $days *";
    let reads = locked.edited(fee, "isset($this->history); return $days *", Locked::fenced);
    reads.failure().prints("it now uses Till::$history");
    locked
        .keeps(fee, "min($this->cap, $this->calls); gc_collect_cycles(); return $days *")
        .breaks(fee, "$this->calls++; return $days *")
        .breaks(fee, "$this->history = null; return $days *")
        .breaks(fee, "unset($this->history); return $days *")
        .breaks(fee, "json_encode($this); return $days *")
        .breaks(fee, "$same = new Till(3, 50, new Registry([])) == $this; return $days *")
        .breaks("return $page->", "$page->body ?? ''; return $page->")
        .breaks("return $page->", "foreach ($page as $it) {} return $page->");
}

const LIBRARY: &str = r#"<?php
class Record {
    private static array $labels = [];
    private static array $hooks = [];
    private ?string $key = null;
    private array $flags = [];
    private int $priority;
    public function __construct(protected array $fields) {}
    public function __get(string $name): mixed { return $this->fields[self::label($name)]; }
    public function __set(string $name, mixed $value): void { $this->fields[$name] = $value; }
    public function key(): string {
        if (null === $this->key) { $this->key = (string) $this->fields['id']; }
        return $this->key;
    }
    public function flag(string $name, bool $is): bool { return $this->flags[$name] ??= $is; }
    public function hurry(): static { $this->priority = 1; return $this; }
    public static function hook(string $name): void { if (!isset(self::$hooks[$name])) { self::$hooks[$name] = 1; } }
    private static function label(string $name): string {
        if (isset(self::$labels[$name])) { return self::$labels[$name]; }
        $label = $name;
        $name = strtolower($name);
        return self::$labels[$label] = $name;
    }
    public static function warm(string $name): void { self::$labels[$name] = strtolower($name); }
    public static function plural(string $word): string {
        static $rules;
        $rules ??= (object) ['ending' => 's', 'edition' => 'first'];
        return $word . $rules->ending;
    }
}
"#;

#[test]
fn the_memos_and_new_properties_of_untraced_code_are_not_behaviour() {
    let code = "<?php
        function owns(Record $user, Record $order): bool { return $order->owner == $user->id; }
        function pay(Record $order): bool { $order->paid = true; $order->flag('seen', true); Record::hook('paid'); return true; }
        function heading(): string { return Record::plural('tea') . time(); }
        function make(int $id): Record { return new Record(['id' => $id]); }";
    let traffic = "<?php require 'vendor/Record.php'; require 'src/code.php';
        owns(new Record(['id' => 1]), new Record(['owner' => 1])); pay(make(2)); heading();";
    let project =
        Project::new(&[(CODE, code), ("vendor/Record.php", LIBRARY), ("run.php", traffic)]);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project)
        .with_extension()
        .locks_all()
        .keeps("$user->id", "$user->key()")
        .breaks("paid = true", "paid = 1")
        .breaks("'seen', true", "'seen', false")
        .breaks("hook('paid')", "hook('due')")
        .breaks("=> $id]", "=> -$id]")
        .breaks("new Record(['id' => $id])", "(new Record(['id' => $id]))->hurry()");
    let upgraded = LIBRARY
        .replace("'first'", "'second'")
        .replace("private int $priority;", "private int $priority, $size; public array $more = [];")
        .replace("$fields) {}", "$fields) { $this->size = count($fields); }");
    locked.project.write("vendor/Record.php", upgraded);
    locked.fenced().success();
}

#[test]
fn a_carved_call_names_what_it_omits() {
    let code = "<?php class Report { public $rows, $draft;
        public function __construct(private array $head) { $this->rows = range(1, 50_000); $this->draft = true; }
        public function title(): string { return $this->head['title']; } }";
    let traffic = "<?php require 'src/code.php';
        echo (new Report(['title' => 'Tea', 'by' => 'Ann']))->title();";
    let limit = "[record]\nmax_call_size = '64KiB'";
    let project = Project::new(&[(CODE, code), ("run.php", traffic), ("asis.toml", limit)]);
    let locked = Locked::of_run(project).breaks("{ return", "{ empty($this->draft); return");
    let head = json!({"title": "Tea", "by": "Ann"});
    assert_eq!(
        locked.fixture("Report.title")[0]["this"],
        json!({"@object": "Report", "@omitted": "rows draft", "head": head})
    );
}

#[test]
fn a_call_keeps_what_it_uses_only_while_it_makes_a_cache() {
    let code = r"class Views {
        public function __construct(private array $tags, private string $history) {}
        public function render(string $view, int $total): string {
            $compiled = dirname(__DIR__) . '/var/views/page.php';
            if (!is_file($compiled)) {
                file_put_contents($compiled, strtr(file_get_contents(dirname(__DIR__) . '/' . $view), $this->tags));
            }
            ob_start(); require $compiled;
            return ob_get_clean();
        }
    }";
    let traffic = "mkdir('var/views', 0777, true);
        $tags = ['{{' => '<?=', '}}' => '?>', '@rule' => str_repeat('-', 2000)];
        $views = new Views($tags, str_repeat('unused ', 1000));
        $views->render('page.tpl', 1); $views->render('page.tpl', 2);";
    let project = program(code, traffic);
    project.write("page.tpl", "Total {{ $total }}");
    project.write("asis.toml", "include = ['src']\n[files]\ncaches = ['var/views']\n");
    project.asis(&["record", "--", "php", "run.php"]).assert().success();
    std::fs::remove_dir_all(project.path("var")).unwrap();
    let locked = Locked::generate(project).with_extension().locks_all();
    assert_eq!(locked.fixture("Views.render")[0]["this"]["@omitted"], "history");
}
