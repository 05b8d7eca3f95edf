//! Reports as one web page, which has no scripts and needs no other file.

use super::text::one_line;
use super::{Report, Summary};
use std::fmt::{self, Display, Write};

const HEAD: &str = concat!(
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n",
    "<title>Speedup</title>\n<style>\n",
    include_str!("page.css"),
    "</style>\n</head>\n<body>\n<h1>Speedup</h1>\n",
);

impl Summary<'_> {
    /// Writes a self-contained web page: this summary, and then each report's speedup, efficiency,
    /// forecast, lost time, timeline and tables. Needs the feature `plot`.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let report = Sweep::strong("fib", || 15, fib_serial, fib).rounds(3).timeline().run()?;
    /// # let folder = tempfile::tempdir()?;
    /// # let folder = folder.path();
    /// std::fs::write(folder.join("index.html"), report.summary().to_html())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_html(&self) -> String {
        let mut page = String::from(HEAD);
        self.write_body(&mut page).expect("writing to a string does not fail");
        page + "</body>\n</html>\n"
    }

    fn write_body(&self, page: &mut String) -> fmt::Result {
        paragraphs(page, "aside", self.machines())?;
        let table = self.table();
        writeln!(page, "<div class=\"wide\"><table>")?;
        for (line, row) in table.rows.iter().enumerate() {
            let tag = if line == 0 { "th" } else { "td" };
            write!(page, "<tr>")?;
            for (column, cell) in row.iter().enumerate() {
                let class = if table.has_words_in(column) { "words" } else { "figure" };
                let cell = match (line, column) {
                    (1.., 0) => format!("<a href=\"#report-{line}\">{}</a>", escaped(cell)),
                    _ => escaped(cell),
                };
                write!(page, "<{tag} class=\"{class}\">{cell}</{tag}>")?;
            }
            writeln!(page, "</tr>")?;
        }
        writeln!(page, "</table></div>")?;
        paragraphs(page, "aside", self.legend())?;
        paragraphs(page, "remark", self.remarks())?;
        (1..).zip(self.reports).try_for_each(|(number, report)| section(page, number, report))
    }
}

fn section(page: &mut String, number: usize, report: &Report) -> fmt::Result {
    writeln!(page, "<h2 id=\"report-{number}\">{}</h2>", escaped(one_line(&report.name)))?;
    if let Some(line) = &report.command {
        writeln!(page, "<p><code>{}</code></p>", escaped(one_line(line)))?;
    }
    if let Some((verdict, evidence)) = report.verdict().zip(report.evidence()) {
        writeln!(page, "<p>Verdict: <strong>{verdict}</strong>. {}</p>", escaped(evidence))?;
    }
    paragraphs(page, "remark", report.notes())?;
    writeln!(page, "<div class=\"panels\">\n{}</div>", report.panels().concat())?;
    let tables = escaped(report);
    writeln!(page, "<details><summary>All the figures</summary><pre>{tables}</pre></details>")
}

fn paragraphs(
    page: &mut String,
    class: &str,
    lines: impl IntoIterator<Item = String>,
) -> fmt::Result {
    lines
        .into_iter()
        .try_for_each(|line| writeln!(page, "<p class=\"{class}\">{}</p>", escaped(line)))
}

/// For an element's text. No name goes into an attribute.
fn escaped(text: impl Display) -> String {
    text.to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
