//! Whatever is recorded, or stands in the source or in a name, stays text.

use crate::browser::Browser;
use crate::common::Project;
use std::net::TcpListener;

const MARKUP: &str = "</script><img src=x onerror=window.ran=1><!--<script>{{script}}{{data}}";
const FILE: &str = "src/<!--<img src=x onerror=window.ran=1>\"&#'.php";

fn project() -> Project {
    let project = Project::named("<b>&amp;", &[("asis.toml", "include = ['src']")]);
    let relay =
        format!("<?php\r\nfunction relay($text) {{\r\n  // {MARKUP}\r\n  return $text;\r\n}}\r\n");
    let code = [
        relay.as_bytes(),
        b"function caf\xe9($a) {\n  return '\xff\xfe' . $a;\n}\n",
        b"function __proto__() {\n  throw new Exception('</SCRIPT >');\n}\n",
    ];
    project.write(FILE, code.concat());
    let calls = format!(
        "<?php require glob('src/*.php')[0];
         relay('{MARKUP}'); relay(\"\\xff\\0\\e[2J\\u{{202e}}\\u{{2028}}\"); relay(['<!--' => ']]>']);
         \"caf\\xe9\"('x'); try {{ __proto__(); }} catch (Exception) {{}}"
    );
    project.write("run.php", calls);
    let rule = format!("name = '{MARKUP}'\nsource = '<!--'\nfunction = 'relay'\nthen = 'false'");
    project.write("asis-rules.toml", format!("[[rule]]\n{rule}"));
    project.record();
    project.asis(&["generate"]).assert().success();
    project
}

#[test]
fn markup_and_stray_bytes_do_nothing() {
    let project = project();
    let mut page = Browser::open(&project);
    assert_eq!(page.texts("#project"), ["<b>&amp;"]);
    assert_eq!(page.texts(".rule h3"), [MARKUP]);
    for (name, in_source, in_observations) in [
        ("relay", MARKUP, &[MARKUP, "%FF", r"\u{202e}", "<!--"][..]),
        ("caf%E9", "function caf\u{e9}($a)", &["%FF%FEx"]),
        ("__proto__", "</SCRIPT >", &["</SCRIPT >"]),
    ] {
        page.search(name);
        assert!(page.wait_for("#results").contains(FILE));
        page.press("Enter");
        assert_eq!(page.wait_for("h1 code"), name);
        assert!(page.wait_for(".source").contains(in_source));
        let mut shown = String::new();
        for number in 1..=page.texts(".observation").len() {
            let own = format!(".observation:nth-of-type({number})");
            page.click(&format!("{own} summary"));
            shown += &page.wait_for(&format!("{own} dl"));
        }
        in_observations.iter().for_each(|it| assert!(shown.contains(it), "no {it} in {shown}"));
        assert!(page.texts("img, main script").is_empty());
    }
    page.click("main a[href*='in=']");
    assert_eq!(page.wait_for("#results a").lines().count(), 3);
    for address in ["view=function&name=constructor", "view=list&only=toString&sort=x&state=%ff"] {
        page.run(&format!(
            "location.hash = '{address}'; new Promise(it => onhashchange = it).then(() => 0)"
        ));
        assert!(page.wait_for("main").contains("No"), "{address}");
    }
    assert_eq!(page.run("'ran' in window"), false);
    page.assert_quiet();
    the_policy_stops_connections_and_markup(&mut page);
}

fn the_policy_stops_connections_and_markup(page: &mut Browser) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    for (attempt, directive) in [
        (format!("fetch('{url}')"), "connect-src"),
        (format!("new Image().src = '{url}'"), "img-src"),
        ("document.body.innerHTML = '<b>'".into(), "require-trusted-types-for"),
    ] {
        let refused = page.run(&format!(
            "new Promise(done => {{ onsecuritypolicyviolation = it => done(it.effectiveDirective);
                setTimeout(done, 30000); (async () => {attempt})().catch(() => 0); }})"
        ));
        assert_eq!(refused, directive);
    }
    assert!(listener.accept().is_err());
}
