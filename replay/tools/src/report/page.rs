//! The report as one HTML file, from the files in `web/`.
//!
//! What was recorded enters it only as JSON, which the script turns into text nodes.

use super::Report;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};

/// Tells a report from a file that must not be overwritten. It lies within the first kilobyte.
pub const MARK: &str = r#"<meta name="generator" content="asis">"#;

const PAGE: &str = include_str!("../../web/page.html");
const STYLE: &str = concat!(
    include_str!("../../web/base.css"),
    include_str!("../../web/overview.css"),
    include_str!("../../web/lists.css"),
    include_str!("../../web/functions.css"),
);
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("../../web/dom.js"),
    include_str!("../../web/data.js"),
    include_str!("../../web/place.js"),
    include_str!("../../web/listing.js"),
    include_str!("../../web/treemap.js"),
    include_str!("../../web/curve.js"),
    include_str!("../../web/plan.js"),
    include_str!("../../web/rules.js"),
    include_str!("../../web/news.js"),
    include_str!("../../web/overview.js"),
    include_str!("../../web/search.js"),
    include_str!("../../web/list.js"),
    include_str!("../../web/files.js"),
    include_str!("../../web/source.js"),
    include_str!("../../web/difference.js"),
    include_str!("../../web/observation.js"),
    include_str!("../../web/changes.js"),
    include_str!("../../web/function.js"),
    include_str!("../../web/requests.js"),
    include_str!("../../web/main.js"),
);

/// Nothing loads or connects, only our own script and style apply, and no string becomes markup.
fn policy() -> String {
    let hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; img-src data:; \
         base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
        hash(SCRIPT),
        hash(STYLE),
    )
}

/// Without `<`, the text can neither end its element nor open a comment in it.
fn data(id: &str, value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("it is JSON").replace('<', r"\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}

/// `summary` holds the `report`. The details of each function and request lie apart, to be parsed
/// when they are opened.
pub fn render(summary: &impl Serialize, report: &Report) -> String {
    let code = PAGE.replace("{{policy}}", &policy()).replace("{{style}}", STYLE);
    let code = code.replace("{{script}}", SCRIPT);
    let functions = report.functions.iter().enumerate();
    let functions = functions.map(|(index, it)| data(&format!("detail-{index}"), &it.detail));
    let requests = report.requests.iter().enumerate();
    let requests = requests.map(|(index, it)| data(&format!("request-{index}"), &it.detail));
    let details = functions.chain(requests);
    let insertions = [data("summary", summary), details.collect(), String::new()];
    code.split("{{data}}").zip(&insertions).flat_map(|(part, data)| [part, data]).collect()
}
