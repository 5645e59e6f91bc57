//! A table formatted for a terminal, Markdown or LaTeX. Cells are escaped, so they are never read as markup.

use std::ops::Range;

use comfy_table::{CellAlignment, presets};

/// The text width of LaTeX's `article` class in points, and the number of table rows that fit on its page.
const PAGE_POINTS: f64 = 345.0;
pub(super) const PAGE_ROWS: usize = 42;
/// The rows that fit below a long caption.
const CAPTIONED_ROWS: usize = 36;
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
    /// The exact numbers behind the rows' text, by which a page sorts. It may be empty.
    pub values: Vec<Vec<Option<f64>>>,
    /// The number of leading columns that hold names, and are aligned left.
    pub text_columns: usize,
    /// The number of final rows that sum up the others, and are not sorted with them.
    pub footer: usize,
    /// The first row of each group of rows that share their first cell.
    pub groups: Vec<usize>,
}

pub(super) fn in_markdown(text: &str) -> String {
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
        '‡' => "$^\\ddagger$".into(),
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
    pub fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
        text_columns: usize,
    ) -> Self {
        let (header, rows) = (header.into_iter().map(Into::into).collect(), rows.into_iter().collect());
        Self { header, rows, text_columns, ..Self::default() }
    }

    /// Adds a row, each cell with its text and any exact number.
    pub fn push(&mut self, cells: impl IntoIterator<Item = (String, Option<f64>)>) {
        let (texts, values) = cells.into_iter().unzip();
        self.rows.push(texts);
        self.values.push(values);
    }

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
        self.tabulars(["\\hline"; 3])
    }

    /// A `table` with booktabs' rules and a caption. One that is longer than a page goes on in further tables.
    pub fn booktabs(&self, caption: &str) -> String {
        let lines = |rows: &Range<usize>| {
            self.part(rows.clone()).latex_lines() + self.part(rows.clone()).groups.len() / 2
        };
        let (mut first, mut tables) = (0, String::new());
        while first < self.rows.len() {
            let fitting = (first + 1..=self.rows.len())
                .take_while(|&end| lines(&(first..end)) <= CAPTIONED_ROWS)
                .last();
            let mut end = fitting.unwrap_or(first + 1);
            if end < self.rows.len() {
                end =
                    self.groups.iter().copied().rfind(|&start| first < start && start <= end).unwrap_or(end);
            }
            let caption =
                if first == 0 { in_latex(caption) } else { "The previous table, continued.".into() };
            let body = self.part(first..end).tabulars(["\\toprule", "\\midrule", "\\bottomrule"]);
            tables += &format!(
                "\\begin{{table}}[tbp]\n\\caption{{{caption}}}\n\\smallskip\\centering\n{body}\\end{{table}}\n"
            );
            first = end;
        }
        format!("% Needs \\usepackage{{booktabs}}.\n{tables}")
    }

    /// Some of the rows, with a group's first cell written only once.
    fn part(&self, rows: Range<usize>) -> Self {
        let inside = |row: usize| rows.contains(&row).then(|| row - rows.start);
        let mut part = Self::new(&self.header, self.rows[rows.clone()].to_vec(), self.text_columns);
        part.bold = self.bold.iter().filter_map(|&[row, column]| Some([inside(row)?, column])).collect();
        part.groups = self.groups.iter().filter_map(|&row| inside(row)).filter(|&row| row > 0).collect();
        (1..rows.len()).filter(|row| !part.groups.contains(row)).for_each(|row| part.rows[row][0].clear());
        part
    }

    fn tabulars(&self, [top, middle, bottom]: [&str; 3]) -> String {
        let (size, parts) = self.parts();
        let (command, letter, space) = SIZES[size];
        let tabular = |columns: &Vec<usize>| {
            let is_wrapped = |column: usize| self.longest(column) > MOST_LETTERS;
            let form = |&column: &usize| {
                if is_wrapped(column) {
                    format!("p{{{:.0}pt}}", MOST_LETTERS as f64 * letter)
                } else {
                    if column < self.text_columns { "l" } else { "r" }.into()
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
            let body = (0..self.rows.len()).map(|row| {
                let rule = if self.groups.contains(&row) { format!("{middle}\n") } else { String::new() };
                rule + &line(&|column| self.cell([row, column], in_latex, ["\\textbf{", "}"]))
            });
            format!(
                "\\begin{{tabular}}{{{}}}\n{top}\n{}{middle}\n{}{bottom}\n\\end{{tabular}}\n",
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
