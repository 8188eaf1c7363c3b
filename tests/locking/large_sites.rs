//! A site under FPM whose calls are too many or too large to copy live.

use crate::common::fpm::{Fpm, Options};
use crate::locked::Locked;

const SITE: &str = r#"<?php
    $stock = array_fill_keys(array_map(fn ($n) => "item-$n", range(1, 5000)), 3);
    $units = function (int $n): int { global $stock; return $stock["item-$n"]; };
    function units(int $n): int { return $GLOBALS['units']($n); }
    function square(int $n): int { return $n * $n; }
    function refund(int $n): int { global $stock, $unused, $till; return $till = $stock["item-$n"] * 100; }
    parse_str($_SERVER['QUERY_STRING'], $query);
    for ($n = 1; $n <= 30 && $query['n'] < 200; $n++) { units($n); }
    if ($query['n'] === '40') { refund(7); }
    if ($query['n'] === '101') { include __DIR__ . '/offers.php'; }
    if ($query['n'] > 200) { header('X-Units: none'); }
    header('X-Shop: open');
    echo square((int) $query['n']), ' ', getmypid();"#;

fn site() -> Fpm {
    let fpm = Fpm::start(Options { workers: 3, ..Options::default() });
    fpm.project.write("index.php", SITE);
    fpm
}

#[test]
fn workers_send_only_requests_with_news_and_replay_carves_the_calls() {
    let fpm = site();
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    (1..=60).for_each(|n| _ = fpm.get(n));
    assert_eq!(tracer.stop().losses(), []);
    let listing = fpm.project.list();
    assert!(listing["requests"][0]["observations"].as_u64().unwrap() < 8, "{listing:#}");
    assert_eq!(fpm.project.calls("refund"), []);
    assert!(fpm.recorded().starts_with(&Vec::from_iter(1..=32)));

    let laptop = crate::common::Project::new(&[("index.php", SITE)]);
    std::fs::rename(fpm.project.path(".asis"), laptop.path(".asis")).unwrap();
    let locked = Locked::generate(laptop);
    let refund = &locked.fixture("refund")[0];
    assert_eq!(refund["state"]["globals"]["stock"], serde_json::json!({"item-7": 3}));
    assert_eq!(refund["stateChanges"]["globals"]["till"], 300);
    assert!(locked.report["requests"][0]["tests"].as_u64() > Some(0), "{:#}", locked.report);
    locked.fenced().success();
    locked.project.write("index.php", SITE.replace("open", "shut"));
    locked.fenced().failure();
}

#[test]
fn a_request_without_news_is_recorded_at_once_for_new_files_and_else_by_its_third_time() {
    let fpm = site();
    fpm.project.write("offers.php", "<?php header('X-Offers: none');");
    let tracer = fpm.project.attach(fpm.pid(), &[]);
    (1..=30).chain([101]).chain(201..=203).for_each(|n| _ = fpm.get(n));
    assert_eq!(tracer.stop().losses(), []);
    let with = |header: &[u8]| {
        let stored = fpm.project.calls("index.php").into_iter();
        let stored = stored.map(|it| asis_tracer::recording::encode_call(&it));
        stored.filter(|it| it.windows(header.len()).any(|it| it == header)).count()
    };
    assert_eq!([with(b"X-Offers"), with(b"X-Units")], [1, 1]);
}

#[test]
fn a_budget_passes_over_whole_requests_and_says_so() {
    let fpm = site();
    let tracer = fpm.project.attach(fpm.pid(), &["--overhead", "1"]);
    (1..=30).for_each(|n| _ = fpm.get(n));
    let left = tracer.stop();
    let watched = left.summary["requests"].as_u64().unwrap();
    assert!((1..15).contains(&watched), "{}", left.said);
    assert_eq!(left.losses(), [("passed_request", 30 - watched)]);
}
