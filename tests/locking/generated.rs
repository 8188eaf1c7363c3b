//! Calls that hold objects of generated code, or reach their services through a base class.

use crate::locked::{Locked, SUITE, fit_schema, program};

const VENDOR: &str = r#"<?php
    namespace Acme;
    interface Proxy { public function __load(?\Closure $how = null); }
    class Container {
        public array $parameters = [];
        public function get(string $id): object { return $this->make($id); }
        protected function make(string $id): object { throw new \LogicException("no $id"); }
    }
    final class Locator {
        public function __construct(private \Closure $factory) {}
        public function get(string $id): object { return ($this->factory)($id); }
    }
    class Row { public string $name = ''; public function name(): string { return $this->name; } }
    final class Rows {
        public function __construct(private string $proxy) {}
        public function first(): array { return [new $this->proxy()]; }
    }
    final class Views { public function render(string $view, array $data): string { return "<$view>" . implode($data); } }
    abstract class Controller {
        public function __construct(private Locator $services) {}
        protected function render(string $view, array $data): string { return $this->services->get('views')->render($view, $data); }
    }
    function compile(): Container {
        $name = 'Built' . bin2hex(random_bytes(4));
        eval("class {$name}Row extends Acme\\Row implements Acme\\Proxy {
            public static int \$loads = 0;
            public function __load(?Closure \$how = null) { self::\$loads++; }
            public function name(): string { \$this->__load(); return 'tea'; }
        }");
        file_put_contents($file = sys_get_temp_dir() . "/$name.php", "<?php class $name extends Acme\\Container {
            public array \$parameters = ['shop' => 'Leaf'];
            protected function make(string \$id): object { return \$id === 'views' ? new Acme\\Views() : new Acme\\Rows('{$name}Row'); }
        }");
        require $file;
        unlink($file);
        return new $name();
    }"#;

#[test]
fn objects_of_generated_classes_get_stand_ins_and_inherited_methods_get_doubles() {
    let code = "require_once __DIR__ . '/../vendor/acme.php';
        class Registry {
            public function __construct(private Acme\\Container $container, private int $size) {}
            public function room(): int { return $this->size * 2; }
            public function shop(): string { return $this->container->parameters['shop'] ?? 'Leaf'; }
        }
        class Pages extends Acme\\Controller {
            public function home(int $count): string { return $this->render('home', [$count + 1]) . '.'; }
        }
        function shout(Acme\\Rows $rows): string { return strtoupper(label($rows->first()[0])); }
        function label(Acme\\Row $row): string { return $row->name() . '!'; }";
    let traffic = "$container = Acme\\compile();
        $registry = new Registry($container, 3); $registry->room(); $registry->shop();
        (new Pages(new Acme\\Locator($container->get(...))))->home(1); shout($container->get('rows'));";
    let project = program(code, traffic);
    project.write("vendor/acme.php", VENDOR);
    project.asis(&["record", "--include", "src", "--", "php", "run.php"]).assert().success();
    let locked = Locked::generate(project).with_extension();
    // An empty stand-in would give the same answer, but not from what the container held.
    let locked = locked.skips("Registry::shop", "not-rebuildable", "is not defined");
    for function in ["Registry::__construct", "Registry::room", "Pages::home", "shout", "label"] {
        assert_eq!(locked.tests(function), 1, "{function} in {:#}", locked.report);
    }
    let files = [format!("{SUITE}/observations/shout/observations.json")];
    assert!(fit_schema(&locked.project, &format!("{SUITE}/observations.schema.json"), &files));
    locked
        .keeps("$count + 1", "1 + $count")
        .breaks("size * 2", "size * 2 + count($this->container->parameters)")
        .breaks(
            "return $this->size",
            "try { $this->container->get('x'); } catch (Throwable) {} return $this->size",
        )
        .breaks("'home'", "'away'")
        .breaks("strtoupper", "");
}
