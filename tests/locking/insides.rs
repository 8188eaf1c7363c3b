//! Memory streams, formatters, XML nodes, hash contexts and reflections, as inputs and as results.

use crate::common::Printed;
use crate::locked::{Locked, SUITE, fit_schema};

#[test]
fn a_memory_stream_is_rebuilt_and_compared_with_its_contents_and_position() {
    let code = "function header_of($csv): string { return fgets($csv); }
        function finish($csv): bool { stream_get_contents($csv); return feof($csv); }
        function is_done($csv): bool { return feof($csv); }
        function sign($log): void { fwrite($log, 'signed'); }
        function shut($log): void { fclose($log); }
        function show($out): void { fputcsv($out, [1, 2], ',', '\"', ''); }
        function body(int $total): array { $it = fopen('php://temp', 'w+'); fwrite($it, \"total $total\"); rewind($it); return [$it]; }
        function saved(string $path) { $it = fopen('php://memory', 'w+'); stream_copy_to_stream(fopen($path, 'r'), $it); return $it; }
        function blob(PDO $db): string {
            $query = $db->query(\"SELECT 'leaf'\"); $query->bindColumn(1, $lob, PDO::PARAM_LOB); $query->fetch(PDO::FETCH_BOUND);
            return ucfirst(stream_get_contents($lob));
        }
        function table(): string { $it = new SplTempFileObject(); $it->fwrite('a,b'); $it->rewind(); return $it->fgets(); }
        function huge() { $it = fopen('php://memory', 'w+'); fwrite($it, str_repeat('x', 1 << 18)); return $it; }";
    let traffic = "$csv = fopen('php://memory', 'w+'); fwrite($csv, \"name\\ntea\\n\"); rewind($csv);
        header_of($csv); finish($csv); is_done($csv); sign($log = fopen('php://temp', 'a+')); shut($log);
        show(fopen('php://output', 'w')); body(3); file_put_contents('a', 'text'); saved('a'); blob(new PDO('sqlite::memory:')); huge(); table();";
    let locked = Locked::new(code, traffic).with_extension();
    let locked = locked.skips("huge", "opaque-result", "resource");
    let files =
        ["header_of", "body"].map(|it| format!("{SUITE}/observations/{it}/observations.json"));
    assert!(fit_schema(&locked.project, &format!("{SUITE}/observations.schema.json"), &files));
    locked.plain().failure().prints("extension");
    locked.keeps("php://temp", "php://memory").each_breaks(&[
        ("header_of", "return fgets($csv);", "$line = fgets($csv); rewind($csv); return $line;"),
        ("finish", "stream_get_contents($csv);", "fread($csv, 1);"),
        ("is_done", "{ return feof", "{ return !feof"),
        ("sign", "'signed'", "'sealed'"),
        ("shut", "fclose($log);", ""),
        ("show", "[1, 2]", "[2, 1]"),
        ("body", "rewind($it);", ""),
        ("saved", "'r'), $it);", "'r'), $it); fwrite($it, '.');"),
        ("table", "a,b", "a;b"),
        ("blob", "ucfirst", "trim"),
    ]);
}

#[test]
fn formatters_xml_nodes_and_hashes_are_rebuilt_and_compared() {
    let code = r#"class Money extends NumberFormatter { public string $mark = '~'; }
        function price(Money $it, float $amount): string { return $it->mark . $it->format($amount); }
        function words(NumberFormatter $it): string { return $it->format(21); }
        function coarsen(NumberFormatter $it): void { $it->setAttribute($it::MAX_FRACTION_DIGITS, 1); }
        function percents(): NumberFormatter { return new NumberFormatter('de', NumberFormatter::PERCENT); }
        function day(IntlDateFormatter $it): string { return $it->format(86400); }
        function order(Collator $it): int { return $it->compare('a10', 'a9'); }
        function cups(MessageFormatter $it): string { return $it->format([2]); }
        function title(SimpleXMLElement $item): string { return "$item->title in {$item->xpath('..')[0]['lang']}"; }
        function total(SimpleXMLElement $items): int { return count($items); }
        function code(SimpleXMLElement $attribute): string { return "no. $attribute"; }
        function spaced(SimpleXMLElement $children): string { return "by $children->maker"; }
        function stamp(SimpleXMLElement $item): void { $item->addChild('seen', 'yes'); }
        function parse(string $xml): SimpleXMLElement { return (new SimpleXMLElement($xml, LIBXML_NOCDATA))->a; }
        function last(SimpleXMLElement $entry): string { return "last $entry"; }
        function append(DOMDocument $document, DOMElement $parent): DOMElement { return $parent->appendChild($document->createElement('leaf')); }
        function seal(HashContext $it): string { hash_update($it, 'tail'); return hash_final($it); }
        function begin(string $text): HashContext { $it = hash_init('md5'); hash_update($it, "[$text]"); return $it; }
        function digest(string $path): string { $it = hash_init('sha256'); hash_update($it, 'salt'); hash_update_file($it, $path); return hash_final($it); }"#;
    let traffic = r#"$money = new Money('fr_CH', NumberFormatter::CURRENCY);
        $money->setTextAttribute($money::CURRENCY_CODE, 'JPY'); $money->setSymbol($money::MONETARY_GROUPING_SEPARATOR_SYMBOL, '_');
        $money->setAttribute($money::ROUNDING_MODE, $money::ROUND_DOWN); $money->parse('no number');
        price($money, 1234.9); words(new NumberFormatter('en', NumberFormatter::SPELLOUT));
        coarsen($plain = new NumberFormatter('en', NumberFormatter::DECIMAL)); percents();
        day(new IntlDateFormatter('de', 0, 0, 'America/Lima', null, 'd. MMMM HH')); cups(new MessageFormatter('en', '{0, plural, one{# cup} other{# cups}}'));
        $collator = new Collator('sv'); $collator->setAttribute($collator::NUMERIC_COLLATION, $collator::ON); order($collator);
        $shop = simplexml_load_string("<?xml version='1.0' encoding='ISO-8859-1'?><shop xmlns:m='urn:m' lang='fr'><!-- c --><item/><item id='7'><title>th\xe9 &amp; co</title><m:maker>Li</m:maker></item></shop>");
        title($item = $shop->item[1]); total($shop->item); code($item['id']); spaced($item->children('m', true)); stamp($item);
        parse('<r><a><![CDATA[x]]></a><b/></r>');
        last(simplexml_load_string('<feed>' . str_repeat('<entry>some words</entry>', 9000) . '<entry>one</entry></feed>')->entry[9000]);
        $document = new DOMDocument(); $document->loadXML('<a><b/></a>'); append($document, $document->documentElement->firstChild);
        $hash = hash_init('sha1', HASH_HMAC, 'k'); hash_update($hash, 'head'); seal($hash); begin('a'); file_put_contents('a', 'text'); digest('a');"#;
    let locked = Locked::new(code, traffic).with_extension().locks_all();
    assert!(locked.fixture("seal")[0].get("sealed").is_some());
    let in_pieces = r#"hash_update($it, '['); hash_update($it, "$text]");"#;
    locked.keeps(r#"hash_update($it, "[$text]");"#, in_pieces).each_breaks(&[
        ("price", "format($amount)", "format($amount + 0.1)"),
        ("words", "21", "12"),
        ("coarsen", "DIGITS, 1", "DIGITS, 2"),
        ("percents", "'de'", "'en'"),
        ("day", "86400", "0"),
        ("order", "'a9'", "'a11'"),
        ("cups", "[2]", "[1]"),
        ("title", "->title", "->name"),
        ("total", "count($items)", "count($items[0])"),
        ("code", "no. $", "$"),
        ("spaced", "->maker", "->title"),
        ("stamp", "'yes'", "'no'"),
        ("parse", "))->a", "))->b"),
        ("last", "last $", "first $"),
        ("append", "'leaf'", "'twig'"),
        ("seal", "'tail'", "'end'"),
        ("begin", "[$text]", "($text)"),
        ("digest", "'salt'", "'pepper'"),
    ]);
}

#[test]
fn looking_inside_changes_nothing_that_the_program_can_see() {
    let traffic = "$numbers = new NumberFormatter('en', NumberFormatter::DECIMAL); $numbers->parse('none');
        $stream = fopen('php://memory', 'w+'); fread($stream, 1); $xml = simplexml_load_string('<a><b/><b/></a>');
        libxml_use_internal_errors(true); $xml->addChild('c', \"\\xff\"); $hash = hash_init('xxh3');
        foreach ($list = $xml->b as $entry) { hold($numbers, $stream, $list, $hash); echo 'b'; }
        echo $numbers->getErrorCode(), intl_get_error_code(), +feof($stream), count(libxml_get_errors()), hash_final($hash), spl_object_id(new stdClass());";
    let project = crate::locked::program("function hold(...$all): void {}", traffic);
    let untraced = project.command("php").arg("run.php").output().unwrap();
    let traced = project.asis(&["record", "--", "php", "run.php"]).assert().success();
    assert!(untraced.stdout.starts_with(b"bb"));
    assert_eq!(traced.get_output().stdout, untraced.stdout);
}

#[test]
fn the_rules_of_a_period_and_the_static_variables_of_a_closure_are_compared() {
    let code = "function every(string $phrase): DatePeriod { return new DatePeriod(new DateTime('2020-01-31'), DateInterval::createFromDateString($phrase), 2); }
        function ends(): DatePeriod { return every('last day of next month'); }
        function months(): DatePeriod { return every('+1 month'); }
        function counter(int $step): Closure { return function () use ($step) { static $sum = 0; return $sum += $step; }; }
        function draw(Closure $next): int { return $next(); }
        function skip(Closure $next): void { $next(); }
        function started(): Closure { $next = counter(1); $next(); return $next; }";
    let traffic = "ends(); months(); started(); skip($next = counter(5)); draw($next);";
    let locked = Locked::new(code, traffic).with_extension().locks_all();
    assert_eq!(locked.fixture("draw")[0]["output"], 10);
    locked.keeps("$sum", "$total").each_breaks(&[
        ("ends", "last day", "first day"),
        ("months", "'+1 month'", "'last day of +1 month'"),
        ("skip", "{ $next(); }", "{ $next(); $next(); }"),
        ("started", "$next(); return", "$next(); $next(); return"),
    ]);
}

#[test]
fn reflections_are_rebuilt_and_compared_by_what_they_are_of() {
    let code = "class Tea { const CUPS = 2; private int $price = 3; public int $weight = 4; function brew(): string { return 'hot'; } }
        class Field extends ReflectionProperty { public int $factor = 1; }
        function blank(ReflectionClass $class): object { return $class->newInstanceWithoutConstructor(); }
        function scale(Field $field, Tea $tea): int { return $field->factor++ * $field->getValue($tea); }
        function call(ReflectionMethod $method, ReflectionClassConstant $cups): string { return $method->invoke(new Tea()) . $cups->getValue(); }
        function field(): Field { return new Field(Tea::class, 'price'); }
        function type(): ReflectionClass { return new ReflectionClass('Tea'); }";
    let traffic = "blank(type()); $field = field(); $field->factor = 5; scale($field, new Tea());
        call(new ReflectionMethod('Tea', 'brew'), new ReflectionClassConstant('Tea', 'CUPS'));";
    Locked::new(code, traffic).with_extension().locks_all().each_breaks(&[
        ("scale", "factor++", "factor"),
        ("call", "CUPS = 2", "CUPS = 3"),
        ("field", "'price')", "'weight')"),
        ("type", "Class('Tea')", "Class('Field')"),
    ]);
}

#[test]
fn a_given_session_handler_is_an_object_like_any_other() {
    let code = "class Files extends SessionHandler { public int $opened = 0; }
        function wrap(Files $handler): array { $handler->opened++; return [$handler]; }";
    Locked::new(code, "wrap(new Files());").locks_all().breaks("opened++", "opened--");
}
