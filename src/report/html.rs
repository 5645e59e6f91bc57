//! An HTML page: one file that needs no network.

use std::fmt::Display;

use serde_json::Value;

use super::sheet::Sheet;
use crate::error::Spelling;
use crate::results::warnings::ON_EDGE;

/// Escapes text for HTML, and for Plotly, which also interprets tags in its text.
pub(super) fn escaped(text: impl Display) -> String {
    text.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub(super) fn each(tag: &str, items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!("<{tag}>{}</{tag}>", escaped(item))).collect()
}

pub(super) fn table(id: &str, sheet: &Sheet) -> String {
    let class = |column: usize, is_bold: bool| match (column < sheet.text_columns, is_bold) {
        (true, _) => " class=text",
        (_, true) => " class=best",
        _ => "",
    };
    let line = |row: usize| {
        let cell = |(column, text): (usize, &String)| {
            let value = sheet.values.get(row).and_then(|values| values[column]);
            let value = value.map_or(String::new(), |value| format!(" data-value={value:e}"));
            format!("<td{}{value}>{}</td>", class(column, sheet.bold.contains(&[row, column])), escaped(text))
        };
        format!("<tr>{}</tr>\n", String::from_iter(sheet.rows[row].iter().enumerate().map(cell)))
    };
    let header = sheet
        .header
        .iter()
        .enumerate()
        .map(|(column, text)| format!("<th{}>{}</th>", class(column, false), escaped(text)));
    let (header, sorted) = (String::from_iter(header), sheet.rows.len() - sheet.footer);
    let [body, footer] = [0..sorted, sorted..sheet.rows.len()].map(|rows| String::from_iter(rows.map(line)));
    format!(
        "<div class=scroll><table id={id}><thead><tr>{header}</tr></thead><tbody>\n{body}</tbody><tfoot>{footer}</tfoot></table></div>"
    )
}

pub(super) fn warnings(all: &[String]) -> String {
    let items = |texts: &[&String]| each("li", texts.iter().map(|text| Spelling::Flag.apply(text)));
    // A study can have such a warning for every cell, which would bury the others.
    let (edges, others): (Vec<_>, Vec<_>) = all.iter().partition(|text| text.contains(ON_EDGE));
    match edges.len() {
        _ if all.is_empty() => String::new(),
        ..=2 => format!("<ul id=warnings>{}{}</ul>", items(&others), items(&edges)),
        count => format!(
            "<ul id=warnings>{}<li><details><summary>In {count} cells {ON_EDGE}</summary><ul>{}</ul></details></li></ul>",
            items(&others),
            items(&edges)
        ),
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

/// A heading, and the HTML below it.
pub(super) type Section = (&'static str, String);

/// `answer` comes first, then a list of the sections. `numbers` has the `figures`, and any `cubes` to explore.
pub(super) fn page(title: &str, answer: &str, sections: &[Section], numbers: &Value) -> String {
    let numbered = || sections.iter().zip(1..);
    let links = String::from_iter(
        numbered().map(|((heading, _), at)| format!("<li><a href=#section-{at}>{heading}</a></li>")),
    );
    let contents = format!(
        "<nav id=contents aria-label=Contents><ul><li><b>Contents</b></li>{links}</ul>\
         <details><summary>List of figures</summary><ol id=figure-list></ol></details></nav>"
    );
    let body = String::from_iter(
        numbered().map(|((heading, html), at)| format!("<h2 id=section-{at}>{heading}</h2>{html}\n")),
    );
    format!(
        "<!doctype html>\n<html lang=en><head><meta charset=utf-8><title>{}</title>\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\"><link rel=icon href=\"data:,\">\n\
         <style>{}</style></head><body><main>\n{answer}\n{contents}\n{body}</main>\n\
         <script type=application/json id=numbers>{}</script>\n\
         <script>{}</script><script>{}{}{}{}</script></body></html>\n",
        escaped(title),
        include_str!("report.css"),
        numbers.to_string().replace('<', "\\u003c"),
        PLOTLY,
        include_str!("archive.js"),
        include_str!("explorer.js"),
        include_str!("fit.js"),
        include_str!("report.js"),
    )
}
