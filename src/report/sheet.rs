//! A table formatted for a terminal, Markdown or LaTeX. Cells are escaped, so they are never read as markup.

use comfy_table::{CellAlignment, presets};

/// The text width of LaTeX's `article` class in points, and the number of table rows that fit on its page.
const PAGE_POINTS: f64 = 345.0;
pub(super) const PAGE_ROWS: usize = 42;
/// Each font size, with its letter width and the padding beside a cell, in points.
const SIZES: [(&str, f64, f64); 3] =
    [("", 5.4, 6.0), ("\\footnotesize", 4.5, 3.0), ("\\scriptsize", 4.1, 2.0)];
/// A wider cell is wrapped.
const MOST_LETTERS: usize = 34;
const GREEK: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau upsilon phi chi psi omega";

#[derive(Default)]
pub(super) struct Sheet {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The row and the column of each cell that is in bold.
    pub bold: Vec<[usize; 2]>,
}

fn in_markdown(text: &str) -> String {
    let letters = Vec::from_iter(text.chars());
    let is_within_word = |at: usize| {
        at > 0
            && [at - 1, at + 1]
                .iter()
                .all(|&at| letters.get(at).is_some_and(|letter| letter.is_alphanumeric()))
    };
    let needs_escape =
        |at: usize| "\\`*[]<>|&~$".contains(letters[at]) || (letters[at] == '_' && !is_within_word(at));
    (0..letters.len())
        .flat_map(|at| needs_escape(at).then_some('\\').into_iter().chain([letters[at]]))
        .collect()
}

pub(super) fn in_latex(text: &str) -> String {
    let spell = |letter: char| match letter {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{letter}"),
        '\\' => "\\textbackslash{}".into(),
        '^' | '~' => format!("\\{letter}{{}}"),
        '<' | '>' | '|' => format!("${letter}$"),
        // Unless braced, these would be parsed as arguments of the `\\` that ends the previous row.
        '[' | '*' => format!("{{{letter}}}"),
        '±' => "$\\pm$".into(),
        '†' => "$^\\dagger$".into(),
        '…' => "\\dots{}".into(),
        'ο' => "o".into(),
        'α'..='ω' => {
            format!("$\\{}$", GREEK.split(' ').nth(letter as usize - 'α' as usize).unwrap_or_default())
        }
        '₀'..='₉' => format!("$_{}$", letter as u32 - '₀' as u32),
        _ => letter.into(),
    };
    text.chars().map(spell).collect()
}

/// The approximate width of `text`, in digit widths. Capitals and letters such as `m` are wider.
fn letters(text: &str) -> usize {
    text.chars()
        .map(|letter| if letter.is_uppercase() || "mw%±=+&#".contains(letter) { 3 } else { 2 })
        .sum::<usize>()
        .div_ceil(2)
}

impl Sheet {
    pub fn text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(&self.header).add_rows(&self.rows);
        table.column_iter_mut().for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        table.trim_fmt() + "\n"
    }

    fn cell(
        &self,
        at @ [row, column]: [usize; 2],
        escape: fn(&str) -> String,
        [open, close]: [&str; 2],
    ) -> String {
        let text = escape(&self.rows[row][column]);
        if self.bold.contains(&at) { format!("{open}{text}{close}") } else { text }
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let row = |row| {
            line(
                (0..self.header.len())
                    .map(|column| self.cell([row, column], in_markdown, ["**"; 2]))
                    .collect(),
            )
        };
        let header = line(self.header.iter().map(|name| in_markdown(name)).collect());
        format!(
            "{header}|{}\n{}",
            "--:|".repeat(self.header.len()),
            String::from_iter((0..self.rows.len()).map(row))
        )
    }

    fn longest(&self, column: usize) -> usize {
        [&self.header].into_iter().chain(&self.rows).map(|row| letters(&row[column])).max().unwrap_or(0)
    }

    /// The font size, and the columns of each table after splitting to fit the page width. Every table repeats column 0.
    fn parts(&self) -> (usize, Vec<Vec<usize>>) {
        let in_size = |size: usize| {
            let (_, letter, space) = SIZES[size];
            let width =
                |&column: &usize| self.longest(column).min(MOST_LETTERS) as f64 * letter + 2.0 * space;
            let mut parts = vec![vec![0]];
            for column in 1..self.header.len() {
                match parts.last_mut().filter(|part| {
                    part.len() == 1 || part.iter().chain([&column]).map(width).sum::<f64>() <= PAGE_POINTS
                }) {
                    Some(part) => part.push(column),
                    None => parts.push(vec![0, column]),
                }
            }
            (size, parts)
        };
        (0..SIZES.len()).map(in_size).min_by_key(|(_, parts)| parts.len()).unwrap_or_default()
    }

    /// The height of the LaTeX output, in lines.
    pub fn latex_lines(&self) -> usize {
        let height = |part: &Vec<usize>| {
            let lines = |row: &Vec<String>| {
                part.iter()
                    .map(|&column| letters(&row[column]).div_ceil(MOST_LETTERS * 3 / 4))
                    .max()
                    .unwrap_or(1)
            };
            1 + [&self.header].into_iter().chain(&self.rows).map(lines).sum::<usize>()
        };
        self.parts().1.iter().map(height).sum()
    }

    /// One `tabular` that needs no package, or several where it would be wider than a page.
    pub fn latex(&self) -> String {
        let (size, parts) = self.parts();
        let (command, letter, space) = SIZES[size];
        let tabular = |columns: &Vec<usize>| {
            let is_wrapped = |column: usize| self.longest(column) > MOST_LETTERS;
            let form = |&column: &usize| {
                if is_wrapped(column) {
                    format!("p{{{:.0}pt}}", MOST_LETTERS as f64 * letter)
                } else {
                    "r".into()
                }
            };
            // A formula has no spaces to break at.
            let breakable = |column: usize, text: String| match is_wrapped(column) {
                true => {
                    ["+", "-", "/", ",", "{*}"].iter().fold(format!("\\raggedright {text}"), |text, sign| {
                        text.replace(sign, &format!("{sign}\\allowbreak{{}}"))
                    })
                }
                false => text,
            };
            let line = |cell: &dyn Fn(usize) -> String| {
                let end = if columns.iter().any(|&column| is_wrapped(column)) {
                    "\\tabularnewline"
                } else {
                    "\\\\"
                };
                format!(
                    "{} {end}\n",
                    Vec::from_iter(columns.iter().map(|&column| breakable(column, cell(column)))).join(" & ")
                )
            };
            let body = (0..self.rows.len())
                .map(|row| line(&|column| self.cell([row, column], in_latex, ["\\textbf{", "}"])));
            format!(
                "\\begin{{tabular}}{{{}}}\n\\hline\n{}\\hline\n{}\\hline\n\\end{{tabular}}\n",
                String::from_iter(columns.iter().map(form)),
                line(&|column| in_latex(&self.header[column])),
                String::from_iter(body)
            )
        };
        let tabulars = Vec::from_iter(parts.iter().map(tabular)).join("\\par\\medskip\\noindent\n");
        if size == 0 && parts.len() == 1 {
            tabulars
        } else {
            format!("{{{command}\\setlength{{\\tabcolsep}}{{{space}pt}}\\noindent\n{tabulars}}}\n")
        }
    }
}
