//! Values that are hard to copy, rebuild or compare.

use crate::locked::Locked;

#[test]
fn a_closure_is_where_it_is_declared_and_what_it_binds() {
    let code = r#"
        namespace Shop;
        use function strtoupper as shout;
        function adder(int $step): \Closure { return fn (int $n) => $n + $step; }
        function counter(): \Closure { $n = 0; return function () use (&$n) { return ++$n; }; }
        function table(): array { return ['add' => fn ($a, $b) => $a + $b, 'sub' => fn ($a, $b) => $a - $b]; }
        function curried(): \Closure { return static fn ($a) => $a ? fn ($b) => shout($a . $b) : null; }
        function factorial(): \Closure { $f = function ($n) use (&$f) { return $n < 2 ? 1 : $n * $f($n - 1); }; return $f; }
        function apply(callable $f, mixed ...$arguments): mixed { return $f(...$arguments); }
        trait Scales { public function scaler(): \Closure { return fn ($n) => $n * $this->factor * self::UNIT; } }
        class Scale {
            use Scales;
            private const UNIT = 10;
            public function __construct(private int $factor) {}
            private function secret(int $n): int { return $n - $this->factor; }
            public function handle(): \Closure { return $this->secret(...); }
        }"#;
    let traffic = r"
        use function Shop\{adder, apply, counter, curried, factorial, table};
        apply(adder(2), 5); $next = counter(); apply($next); apply($next);
        apply(table()['sub'], 5, 3); apply(curried()('a'), 'b'); apply(factorial(), 5);
        $scale = new Shop\Scale(3); apply($scale->scaler(), 2); apply($scale->handle(), 9); apply(strlen(...), 'abc');";
    Locked::new(code, traffic)
        .locks_all()
        .keeps("namespace Shop;", "namespace Shop;\n\n// Every line moves.\n")
        .keeps(
            "(int $step): \\Closure { return fn (int $n) => $n + $step;",
            "(int $by): \\Closure { return fn (int $m) => $m + $by;",
        )
        .breaks(
            "{ return fn (int $n) => $n + $step;",
            "{ $step++; return fn (int $n) => $n + $step;",
        )
        .breaks("$a - $b", "$b - $a")
        .breaks("return ++$n;", "return $n + 1;");
}

#[test]
fn anonymous_classes_are_rebuilt_and_survive_moved_lines() {
    let code = r#"
        interface Rate { public function of(int $cents): int; }
        function percent(int $percent): Rate {
            return new class ($percent) implements Rate {
                public function __construct(private int $percent) { echo 'made'; }
                public function of(int $cents): int { return intdiv($cents * $this->percent, 100); }
            };
        }
        function pair(): array { return [new class { public $a = 1; }, new class { public $b = 2; }]; }
        function charge(Rate $rate, int $cents): int { return $cents + $rate->of($cents); }
        function last(array $objects): array { return get_object_vars($objects[1]); }"#;
    Locked::new(code, "charge(percent(20), 1000); last(pair());")
        .locks_all()
        .keeps("interface Rate", "\n\ninterface Rate")
        .breaks("percent, 100)", "percent, 10)")
        .breaks("$b = 2", "$b = 3");
}

#[test]
fn dates_keep_their_fold_their_class_and_their_kind_of_zone() {
    let code = r#"
        class Slot extends DateTimeImmutable { public string $room = 'A'; public function format($f): string { echo 'x'; return ''; } }
        function stamp(DateTimeInterface $at): string { return date_format($at, 'U e T Y u'); }
        function days(DatePeriod $period): array { return array_map(fn ($day) => $day->format('c'), [...$period]); }
        function week(DateTimeImmutable $from): DatePeriod { return new DatePeriod($from, new DateInterval('P2D'), 3); }
        function later(Slot $slot, DateInterval $by): Slot { return $slot->add($by); }"#;
    let traffic = r#"
        $oslo = new DateTimeZone('Europe/Oslo');
        foreach ([1729989000, 1729992600, -5000000000] as $second) { stamp((new DateTime("@$second"))->setTimezone($oslo)); }
        stamp(new DateTime('2024-07-01 10:00 CEST')); stamp(new DateTime('-0044-03-15 12:00 -00:30')); stamp(new DateTime('2024-01-01T00:00Z'));
        days(week(new DateTimeImmutable('2024-03-29', $oslo)));
        days(new DatePeriod(new DateTime('2024-01-01'), DateInterval::createFromDateString('last day of next month'), new DateTime('2024-04-01'), DatePeriod::EXCLUDE_START_DATE));
        $by = new DateInterval('PT24H'); $by->f = 0.000029; var_dump($by);
        later(new Slot('2024-03-30 12:00', $oslo), $by);"#;
    Locked::new(code, traffic)
        .locks_all()
        .breaks("'P2D'), 3", "'P2D'), 4")
        .breaks("$slot->add(", "$slot->sub(");
}

#[test]
fn containers_keep_their_scalars_their_order_and_their_subclass() {
    let code = r#"
        class Bag extends ArrayObject { public $label = 'bag'; private int $uses = 0; public function put($v): void { $this[] = $v; $this->uses++; } }
        class ByLength extends SplHeap { protected function compare($a, $b): int { return strlen($a) <=> strlen($b); } }
        function take(SplHeap|SplPriorityQueue $heap): mixed { return $heap->extract(); }
        function turn(SplDoublyLinkedList $list): void { $list->push($list->shift()); }
        function grow(SplFixedArray $cells): void { $cells->setSize(3); $cells[2] = 1.5; }
        function step(ArrayIterator $cursor): mixed { $cursor->next(); return $cursor->current(); }
        function note(SplObjectStorage $seen, object $thing): void { $seen[$thing] = count($seen); }
        function target(WeakReference $link, object $kept): bool { return $link->get() === $kept; }"#;
    let traffic = r#"
        $bag = new Bag([1]); $bag->put('x'); $bag->put(null);
        $heap = new ByLength(); foreach (['bb', 'a', 'cccc', 'ddd'] as $word) { $heap->insert($word); } take($heap); take($heap);
        $queue = new SplPriorityQueue(); $queue->setExtractFlags(3); $queue->insert('low', 1); $queue->insert('high', 9); take($queue);
        $list = new SplQueue(); $list[] = 1; $list[] = 'two'; $list[] = [3]; turn($list);
        grow(SplFixedArray::fromArray([1, null]));
        $cursor = new ArrayIterator(['a' => 1, 'b' => 2, 'c' => 3]); step($cursor); step($cursor); step($cursor);
        $seen = new SplObjectStorage(); note($seen, $thing = new stdClass()); note($seen, new stdClass());
        target(WeakReference::create($thing), $thing);"#;
    Locked::new(code, traffic)
        .locks_all()
        .breaks("$this->uses++;", "")
        .breaks("$heap->extract()", "$heap->top()")
        .breaks("$list->push($list->shift());", "$list->unshift($list->shift());")
        .breaks("= 1.5", "= 2.5");
}

#[test]
fn arrays_keep_their_next_index_and_their_pointer() {
    let code = r#"
        function append(array $list): array { $list[] = 'new'; return $list; }
        class Cursor {
            public function __construct(private array $items) {}
            public function advance(): void { next($this->items); }
            public function now(): mixed { return current($this->items); }
        }"#;
    let traffic = r#"
        $list = ['a', 'b', 'c']; unset($list[2]); append($list);
        $cursor = new Cursor(['x', 'y']); $cursor->advance(); $cursor->now(); $cursor->advance(); $cursor->now();"#;
    Locked::new(code, traffic)
        .locks_all()
        .breaks("next($this->items);", "")
        .breaks("$list[] =", "$list[count($list)] =");
}

#[test]
fn properties_keep_their_references_their_absence_and_their_order() {
    let code = r#"
        abstract class Base { private readonly int $id; public function __construct() { $this->id = 7; } public function id(): int { return $this->id; } }
        #[AllowDynamicProperties]
        class Lazy extends Base {
            public $cache = 'unused'; public int $left = 1; public int $right = 0;
            public function __construct() { parent::__construct(); unset($this->cache); $this->right = &$this->left; }
            public function __get($name) { return $this->$name = "loaded $name"; }
            public function __set($name, $value) { $this->$name = $value; }
            public function bump(): int { $this->left++; return $this->right; }
        }
        function read(Lazy $lazy): string { return $lazy->cache . $lazy->id(); }
        function label(stdClass $row): void { unset($row->old); $row->{'@type'} = 1; $row->{"\xff"} = 2; }"#;
    let traffic = "$lazy = new Lazy(); $lazy->extra = 5; read($lazy); $lazy->bump(); label((object) ['old' => 1, 'kept' => 2]);";
    Locked::new(code, traffic)
        .locks_all()
        .breaks("public int $left", "protected int $left")
        .breaks("= &$this->left", "= $this->left")
        .breaks("unset($row->old);", "")
        .breaks(
            r#"$row->{'@type'} = 1; $row->{"\xff"} = 2;"#,
            r#"$row->{"\xff"} = 2; $row->{'@type'} = 1;"#,
        );
}

#[test]
fn long_chains_dense_cycles_and_reused_ids_are_exact() {
    let code = r#"
        class Link { public $others = []; public function __construct(public int $n, public ?Link $next = null) {} }
        function length(Link $link): int { for ($n = 1; $link = $link->next; $n++); return $n; }
        function mesh(int $size): Link { $all = array_map(fn ($n) => new Link($n), range(1, $size)); foreach ($all as $one) { $one->others = $all; } return $all[0]; }
        function renew(Link $holder): void { for ($i = 0; $i < 4; $i++) { $holder->next = new Link($holder->next->n + 1); } }
        function looped(): array { $a = ['x' => 1]; $a['self'] = &$a; return $a; }"#;
    let traffic = "
        for ($link = null, $n = 0; $n < 3000; $n++) { $link = new Link($n, $link); } length($link);
        mesh(40); renew(new Link(0, new Link(1))); looped();";
    Locked::new(code, traffic)
        .locks_all()
        .breaks("$i < 4", "$i < 3")
        .breaks("others = $all;", "others = array_map(fn ($it) => clone $it, $all);");
}

#[test]
fn what_cannot_be_recorded_may_be_given_but_is_never_asserted() {
    let code = r#"
        class Report {
            public function __construct(private PDO $db, private $log, private Closure $clock) {}
            public function title(string $name): string { return ucfirst($name); }
            public function now(): int { return ($this->clock)(); }
        }
        function digest(string $text): XMLWriter { $writer = xmlwriter_open_memory(); $writer->text($text); return $writer; }"#;
    let traffic = "$report = new Report(new PDO('sqlite::memory:'), STDERR, fn () => 5); $report->title('sales'); $report->now(); digest('a');";
    Locked::new(code, traffic)
        .skips("digest", "opaque-result", "XMLWriter")
        .skips("Report::now", "only-a-double", "")
        .breaks("ucfirst(", "lcfirst(");
}

#[test]
fn settings_are_pinned_and_kept_even_where_only_an_edit_would_read_them() {
    let code = "function day(int $at): string { return date('d H', $at); } function third(float $n): string { return (string) ($n / 3); } function twice(int $n): int { return 2 * $n; }";
    let traffic = "date_default_timezone_set('Asia/Tokyo'); ini_set('precision', '5'); day(0); third(1); twice(2);";
    let locked = Locked::new(code, traffic).locks_all().breaks("date(", "gmdate(");
    assert_eq!(locked.fixture("day")[0]["state"]["ini"]["date.timezone"], "Asia/Tokyo");
    locked.breaks("2 * $n", "2 * $n + idate('H', 0)");
}
