//! The page as people use it, with the mouse and with the keyboard.

use crate::browser::Browser;
use crate::common::wait_until;
use crate::shop::{self, RULES};
use serde_json::json;

#[test]
fn the_overview_leads_to_each_function_and_what_is_known_of_it() {
    let project = shop::locked();
    project.write("asis-rules.toml", RULES);
    project.asis(&["mutate"]).assert().success();
    let mut page = Browser::open(&project);
    shows_the_overview(&mut page);
    drills_down_by_the_map(&mut page);
    searches_and_filters(&mut page);
    suits_the_screen(&mut page);
    page.assert_quiet();
    let html = project.read("report.html");
    assert!(!html.contains("tr0ub4dor") && !html.contains("correct-horse"));
    assert!(!project.path("tests/current-behaviour/asis/known-bugs.json").exists());
}

fn shows_the_overview(page: &mut Browser) {
    assert_eq!(page.texts(".headline"), ["1 rule is broken"]);
    assert!(page.wait_for(".notice").contains("not a specification"));
    assert_eq!(page.texts(".figure b")[..4], ["5", "3", "1", "75.0%"]);
    assert_eq!(page.texts(".stage h3").len(), 4);
    assert_eq!(page.texts(".curve polyline").len(), 1);
    assert!(page.wait_for("[aria-label=Privacy]").contains("0 of 6 tests"));
    assert!(page.wait_for(".rule").contains("2 conflicts"));
}

fn drills_down_by_the_map(page: &mut Browser) {
    page.click(".tile[title^='src/fees.php']");
    page.wait_for("[aria-label=Folders] a[href*='fees.php']");
    page.wait_for(".tile");
    assert_eq!(page.texts(".tile"), ["✗ fee", "refund", "guard"]);
    page.click(".tile.locked");
    assert_eq!(page.wait_for("h1 code"), "fee");
    assert_eq!(page.texts(".line.missed"), ["        return 0;"]);
    assert!(page.texts(".line.run").contains(&"    return 49;".into()));
    assert!(page.wait_for(".line[data-line='3'] + .mutant").contains("$price >= 500"));
    assert_eq!(
        page.texts(".conflict dd code")[1..4],
        ["returns 49", "returns 39", "$output === 39"]
    );
    page.click(".observation summary");
    assert!(page.wait_for(".observation dl").contains(r#"{"price":10}"#));
    assert!(page.wait_for(".observation summary").contains("Locks a known bug"));
    page.run("window.isOld = true");
    page.send("Page.reload", json!({}));
    wait_until("the page is new", || page.run("'isOld' in window") == false);
    page.wait_for(".observation dl");
    page.run("history.back()");
    page.click(".tile.skipped");
    assert!(page.wait_for("[aria-label='What to do']").contains("Record a caller that undoes it"));
}

fn searches_and_filters(page: &mut Browser) {
    let results = |page: &mut Browser| page.texts("#results a");
    page.search("cart->TOTAL()");
    assert_eq!(results(page), [r"Shop\Cart::total"]);
    page.press("Enter");
    assert_eq!(page.wait_for("h1 code"), r"Shop\Cart::total");

    page.search("fees.php");
    assert_eq!(results(page), ["fee", "refund", "guard"]);
    page.press("Tab");
    page.press("Tab");
    page.press("Enter");
    assert_eq!(page.texts("[aria-pressed=true]:focus"), ["Locked 1"]);
    assert_eq!(results(page), ["fee"]);
    page.press("Enter");

    page.search("set_error");
    assert!(results(page).is_empty());
    page.click("#deep-yes");
    assert_eq!(results(page), ["guard"]);
    page.press("/");
    page.press("ArrowDown");
    page.press("Enter");
    assert_eq!(page.wait_for("h1 code"), "guard");

    page.click("#to-list");
    page.click("#only-conflicts");
    assert_eq!(results(page), ["fee"]);
}

fn suits_the_screen(page: &mut Browser) {
    let background = "getComputedStyle(document.documentElement).backgroundColor";
    let [dark, light] = ["dark", "light"].map(|value| {
        let features = json!([{"name": "prefers-color-scheme", "value": value}]);
        page.send("Emulation.setEmulatedMedia", json!({"features": features}));
        page.run(background)
    });
    assert_ne!(dark, light);
    page.click("#theme");
    assert_eq!(page.run(background), dark);

    page.resize(360, 700);
    for (link, sign) in [("#results a", ".line"), ("#to-overview", ".tile")] {
        page.click(link);
        page.wait_for(sign);
        assert_eq!(page.run("document.documentElement.scrollWidth <= 360"), true, "{sign}");
    }
}
