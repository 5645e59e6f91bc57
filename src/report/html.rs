//! An HTML page: one file that needs no network.

use std::fmt::Display;

use serde_json::Value;

use super::sheet::Sheet;
use crate::error::Spelling;

/// Escapes text for HTML, and for Plotly, which also interprets tags in its text.
pub(super) fn escaped(text: impl Display) -> String {
    text.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub(super) fn each(tag: &str, items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!("<{tag}>{}</{tag}>", escaped(item))).collect()
}

pub(super) fn table(id: &str, Sheet { header, rows, bold }: &Sheet) -> String {
    let line = |(row, cells): (usize, &Vec<String>)| {
        let cell = |(column, text)| {
            format!(
                "<td{}>{}</td>",
                if bold.contains(&[row, column]) { " class=best" } else { "" },
                escaped(text)
            )
        };
        format!("<tr>{}</tr>\n", String::from_iter(cells.iter().enumerate().map(cell)))
    };
    let (header, body) = (each("th", header), String::from_iter(rows.iter().enumerate().map(line)));
    format!(
        "<div class=scroll><table id={id}><thead><tr>{header}</tr></thead><tbody>\n{body}</tbody></table></div>"
    )
}

pub(super) fn warnings(all: &[String]) -> String {
    if all.is_empty() {
        String::new()
    } else {
        format!("<ul id=warnings>{}</ul>", each("li", all.iter().map(|text| Spelling::Flag.apply(text))))
    }
}

#[cfg(feature = "report")]
const PLOTLY: &str = include_str!("plotly/plotly-cartesian.min.js");
/// Without the feature, a page has its tables but no figures.
#[cfg(not(feature = "report"))]
const PLOTLY: &str = "document.getElementById('saving').textContent = 'This build has no figures; turn on its report feature.'";

/// Where `report.js` draws.
pub(super) const FIGURES: &str = "<p id=saving><button>Save all figures</button></p><div id=figures></div>\
                                  <noscript>The figures need JavaScript.</noscript>";

/// `numbers` has the `figures`, and any `cubes` to explore.
pub(super) fn page(sections: &[String], numbers: &Value) -> String {
    format!(
        "<!doctype html>\n<html lang=en><head><meta charset=utf-8><title>streamsweep report</title>\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\"><link rel=icon href=\"data:,\">\n\
         <style>{}</style></head><body><main>\n{}\n</main>\n\
         <script type=application/json id=numbers>{}</script>\n\
         <script>{}</script><script>{}{}{}</script></body></html>\n",
        include_str!("report.css"),
        sections.join("\n"),
        numbers.to_string().replace('<', "\\u003c"),
        PLOTLY,
        include_str!("archive.js"),
        include_str!("explorer.js"),
        include_str!("report.js"),
    )
}
