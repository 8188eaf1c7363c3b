//! The page of a site that has been edited since it was locked. One report serves every step.

use crate::browser::Browser;
use crate::common::Printed;
use crate::site::{self, SPARE_FUNCTIONS, Site};
use serde_json::json;

const RULE: &str = "A tenth comes off from three euros";

#[test]
fn a_reader_finds_what_changed_and_what_to_do() {
    let site = site::edited();
    let mut page = Browser::start(&site.project);
    let text = site.project.asis(&["report", "--html", "report.html"]).assert().success();
    text.prints("Requests: 2 locked, 2 changed, 1 not replayed.")
        .prints("Changes: 3 visible, 1 internal, 1 with no outer test.")
        .prints("The suite lacks 1 recorded request that did not replay. Run: asis explain ");
    page.load(&site.project.path("report.html"));
    page.resize(1280, 720);
    bad_news_comes_first_and_leads_to_exactly_that(&mut page);
    a_change_shows_its_old_and_new_value(&mut page);
    requests_have_their_own_pages(&mut page);
    lines_of_failing_tests_are_not_missed(&mut page);
    files_are_ranked_by_the_score_that_mutate_printed(&mut page, &site);
    search_finds_lines_mutants_rules_and_requests(&mut page, &site);
    back_restores_the_place(&mut page);
    a_phone_keeps_numbers_and_edits_in_view(&mut page);
    page.assert_quiet();

    site.project.write("src/prices.php", "<?php\nfunction (");
    site.project.asis(&["report", "--html", "broken.html"]).assert().success();
    page.load(&site.project.path("broken.html"));
    let said = page.wait_for("[aria-label='Needs attention'] .bad");
    assert!(
        said.starts_with("The code cannot be loaded") && said.contains("src/prices.php"),
        "{said}"
    );
}

fn open(page: &mut Browser, function: &str) {
    page.click("#to-overview");
    page.search(function);
    page.press("Enter");
    assert_eq!(page.wait_for("h1"), function);
}

fn bad_news_comes_first_and_leads_to_exactly_that(page: &mut Browser) {
    let news = [
        ("1 rule is broken", &[RULE][..]),
        ("2 requests changed", &["GET /order", "GET /stock"]),
        ("1 function changed visibly", &["label"]),
        ("1 function changed, perhaps visibly", &["stock"]),
        ("1 request does not replay", &["GET /news"]),
        ("1 function changed only internally", &["Tally::add"]),
    ];
    assert_eq!(page.texts(".headline"), news.map(|it| it.0));
    page.assert_in_view(".headline", true);
    for (headline, found) in news {
        page.follow(headline);
        assert_eq!(page.texts("#results a, .rule h3"), found);
        page.back();
    }
    page.follow(RULE);
    let conflict = ["rebate(300)", "returns 0", "returns 30", "$output === intdiv($cents, 10)"];
    assert_eq!(page.texts(".conflict code"), conflict);

    page.click("#to-overview");
    page.click(".figure[href*=skipped]");
    assert_eq!(page.texts("#results a"), ["vat", "guard", "news"]);
}

fn a_change_shows_its_old_and_new_value(page: &mut Browser) {
    open(page, "label");
    for (side, total) in [(".before", "16.40"), (".after", "136.40")] {
        let start = format!(r#""Total: €{total}, to \"Hafenstraße 12\", which"#);
        assert!(page.wait_for(side).starts_with(&start), "{:?}", page.texts(side));
    }
    assert_eq!(page.texts(".difference :is(del, ins)"), ["16.40", "136.40"]);

    open(page, "stock");
    assert!(page.wait_for(".before").contains("'tea' AS name WHERE 1 = 1"));
    assert!(page.wait_for(".after").contains("'tea' AS name WHERE 1 >= 1"));
    assert_eq!(page.texts(".difference :is(del, ins)"), ["=", ">="]);

    page.click("#to-changes");
    for (title, calls, command) in [
        ("Visible to callers", &["GET /order", "GET /stock", "label(1250"][..], "asis review"),
        ("Changed, with no outer test", &["stock(1)"], "asis review"),
        ("Internal", &["Tally->add(2)"], "asis refresh"),
    ] {
        let shown = page.texts(&format!("[aria-label='{title}'] .change > .row > a"));
        assert_eq!(shown.len(), calls.len(), "{shown:?}");
        assert!(calls.iter().all(|call| shown.iter().any(|it| it.starts_with(call))), "{shown:?}");
        assert_eq!(page.texts(&format!("[aria-label='{title}'] > p .command")), [command]);
    }
    assert_eq!(page.texts(".internal .difference :is(del, ins)"), ["added", "summed"]);
}

fn requests_have_their_own_pages(page: &mut Browser) {
    page.click("#to-requests");
    let titles = ["order", "stock", "news", "prices", "tally"].map(|it| format!("GET /{it}"));
    assert_eq!(page.texts("#results a"), titles);
    page.follow("GET /order");
    assert_eq!(page.texts("[aria-label='What to do'] :is(del, ins)"), ["16.40", "136.40"]);
    assert_eq!(page.texts("[aria-label='Code that it runs'] a"), ["label", "money"]);
    assert_eq!(page.texts("[aria-label='Locked calls within it'] .tag"), ["Visible change"]);

    open(page, "Tally::add");
    assert!(
        page.wait_for(".observation").contains("Internal change within GET /tally, which holds")
    );
    page.follow("GET /tally");
    assert_eq!(page.texts("h1, h1 + .row .state"), ["GET /tally", "Locked"]);
    page.follow("index.php");
    page.follow("GET /news");
    let said = page.wait_for("[aria-label='What to do']");
    assert!(said.contains("gives another outcome") && said.contains("asis explain "), "{said}");
}

fn lines_of_failing_tests_are_not_missed(page: &mut Browser) {
    let lines = |page: &mut Browser, class: &str| {
        page.run(&format!(
            "[...document.querySelectorAll('.line.{class}')].map(it => +it.dataset.line)"
        ))
    };
    open(page, "label");
    assert_eq!([lines(page, "failing"), lines(page, "missed")], [json!([3, 6, 7]), json!([4])]);
    let legend = ["!only failing tests run it", "✗no test runs it"];
    assert_eq!(page.texts("[aria-label=Legend] > *"), legend);
    open(page, "stock");
    assert_eq!([lines(page, "unsure"), lines(page, "missed")], [json!([5]), json!([])]);
}

fn files_are_ranked_by_the_score_that_mutate_printed(page: &mut Browser, site: &Site) {
    let printed = |path: &str| {
        let row = site.mutated.lines().find(|it| it.ends_with(&format!("  {path}"))).unwrap();
        format!("{}%", row.split_whitespace().next().unwrap())
    };
    let ranking = |page: &mut Browser| {
        let scores = page.texts("#results td:last-child");
        Vec::from_iter(page.texts("#results a").into_iter().zip(scores))
    };
    page.click("#to-overview");
    page.click(".figure[href*=msi]");
    let weakest_first = ranking(page);
    let (scored, rest) = weakest_first.split_at(3);
    assert!(scored.iter().all(|(path, score)| *score == printed(path)), "{scored:?}");
    let share = |(_, score): &(String, String)| score.trim_end_matches('%').parse::<f64>().unwrap();
    assert!(scored.is_sorted_by_key(share) && share(&scored[0]) < share(&scored[2]), "{scored:?}");
    assert!(rest.contains(&("src/Tally.php".into(), "outdated".into())), "{rest:?}");
    assert!(rest.contains(&("src/spare.php".into(), "not measured".into())), "{rest:?}");
    assert_eq!(page.texts("#results td:last-child .meter").len(), 3);
    page.click("#sort-msi");
    let strongest_first = ranking(page);
    assert_eq!((&strongest_first[0].1, &strongest_first[3..]), (&scored[2].1, rest));

    page.click("#to-list");
    page.search("money");
    assert_eq!(page.texts("[data-label=Survivors]"), ["not measured"]);
}

fn search_finds_lines_mutants_rules_and_requests(page: &mut Browser, site: &Site) {
    for place in ["src/prices.php:7", "prices.php:7:12", "/srv/www/src/prices.php on line 7"] {
        page.search(place);
        assert_eq!(page.texts("#results a"), ["rebate"], "{place}");
    }
    page.press("Enter");
    assert!(page.wait_for(".pointed").contains("return $cents > 500"));

    let survivor = site.mutated.lines().find(|it| it.starts_with("src/prices.php:3: ")).unwrap();
    let id = survivor.split(' ').nth(2).unwrap();
    page.search(id);
    assert_eq!(page.texts("#results a"), ["shipping"]);
    page.press("Enter");
    assert!(page.wait_for(".mutant.pointed").contains(id));
    page.assert_in_view(".pointed", true);

    page.search("three tenth");
    assert_eq!(page.texts("#others a, #results a"), [RULE, "rebate"]);
    page.search("get /sto");
    page.press("Enter");
    assert_eq!(page.wait_for("h1"), "GET /stock");

    page.click("#to-list");
    page.click("#state-changed");
    page.search("rebate");
    page.follow("The filters hide 1.");
    assert_eq!(page.texts("#results a"), ["rebate"]);
}

fn back_restores_the_place(page: &mut Browser) {
    let place = "[scrollY, document.querySelectorAll('#results tr').length, document.activeElement.textContent]";
    page.search("spare");
    assert_eq!(page.texts("#results a").len(), 100);
    page.click(".more");
    page.run("addEventListener('click', () => window.left = scrollY, {capture: true})");
    page.follow("spare170");
    let top = page.run("left");
    assert!(top.as_f64() > Some(5000.0) && page.run("scrollY") == 0, "{top}");
    page.back();
    assert_eq!(page.run(place), json!([top, 200, "spare170"]));
    assert_eq!(page.run("search.value"), "spare");
    page.click(".more");
    assert_eq!(page.texts("#results a").len(), SPARE_FUNCTIONS);

    page.click("#to-overview");
    page.click(".stage:has(details) summary");
    page.wait_for(".stage table");
    page.click(".stage table a");
    let top = page.run("left");
    page.back();
    assert_eq!(page.run("scrollY"), top);
    page.assert_in_view(".stage details[open] a:focus", true);
}

fn a_phone_keeps_numbers_and_edits_in_view(page: &mut Browser) {
    page.resize(400, 700);
    let fits = |page: &mut Browser, selector: &str| {
        page.assert_in_view(selector, false);
        assert_eq!(page.run("document.documentElement.scrollWidth <= 400"), true, "{selector}");
    };
    page.click("#to-overview");
    page.assert_in_view(".headline", true);
    fits(page, ".figure b");
    for (tab, selector) in [
        ("changes", ".difference :is(del, ins)"),
        ("requests", "#results td"),
        ("list", "#results td, th button"),
        ("files", "#results td:not(:empty), th button"),
        ("rules", ".conflict code"),
    ] {
        page.click(&format!("#to-{tab}"));
        fits(page, selector);
    }
    open(page, "shipping");
    fits(page, ".mutant :is(mark, del, .name)");
}
