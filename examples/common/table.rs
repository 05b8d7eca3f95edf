//! A CSV table: a header line, then rows of numbers with a label in one column.

use std::collections::BTreeSet;

use super::outcome::Result;
use super::records::{Csv, Dialect, excerpt, find_column};
use super::spelling::look_alikes;

/// Beyond this, squared distances can overflow, and all would tie.
const LARGEST_FEATURE: f64 = 1e150;

const WORD: &str = "is not a number; if this column holds the labels, name it with --label";

/// Labelled rows of equally many numbers.
#[derive(Debug, PartialEq)]
pub struct Table {
    pub width: usize,
    pub features: Vec<f64>,
    pub labels: Vec<String>,
    pub label_column: String,
    /// What is odd, but may be meant.
    pub warnings: Vec<String>,
}

impl Table {
    /// The labels are in the column that `label` names or numbers, or else in the last.
    pub fn parse(text: &str, dialect: Dialect, label: Option<&str>) -> Result<Self> {
        let csv = Csv::new(text, dialect)?;
        let mut names = csv.names();
        let width = names.len() - 1;
        if width == 0 {
            return Err("there is one column, but features and a label need two or more".into());
        }
        let label = label.map_or(Ok(width), |label| find_column(&names, "--label", label))?;
        let numeric = (0..=width).filter(|&index| index != label);
        csv.refuse_numbers_as_names(numeric.clone(), |cell| dialect.number(cell))?;

        let (mut features, mut labels) = (Vec::new(), Vec::new());
        let skipped = csv.for_each_row(false, |record| {
            let fault = |index, cause: &str| csv.fault(record, index, cause);
            for index in numeric.clone() {
                let feature = parse_feature(&record.cells[index], dialect);
                features.push(feature.map_err(|cause| fault(index, &cause))?);
            }
            match &record.cells[label] {
                "" => return Err(fault(label, "the label is empty")),
                // An unclosed quote would otherwise swallow the rows after it.
                cell if cell.contains('\n') => {
                    return Err(fault(label, "the label spans lines; is a closing quote missing?"));
                }
                cell => labels.push(cell.to_owned()),
            }
            Ok(())
        })?;
        let mut warnings = csv.warnings(0..=width);
        warnings.extend(skipped);
        warnings.extend(look_alikes(BTreeSet::from_iter(&labels)));
        Ok(Self { width, features, labels, label_column: names.swap_remove(label), warnings })
    }
}

fn parse_feature(cell: &str, dialect: Dialect) -> std::result::Result<f64, String> {
    let cause = match dialect.number(cell) {
        Some(value) if value.abs() <= LARGEST_FEATURE => return Ok(value),
        Some(value) if value.is_finite() => "is too large to square",
        Some(_) => "is not a finite number",
        None if cell.starts_with(char::is_alphabetic) => WORD,
        None => match dialect.decimal_advice(cell) {
            Some(advice) => &format!("is not a number; {advice}"),
            None => "is not a number",
        },
    };
    Err(format!("{} {cause}", excerpt(cell)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Table> {
        Table::parse(text, Dialect::default(), None)
    }

    fn error(text: &str) -> String {
        parse(text).unwrap_err().to_string()
    }

    #[test]
    fn other_spellings_give_the_same_table() {
        let clean = parse("x,y,label\n1,2.5,a\n3,-4,b\n").unwrap();
        for text in [
            "x,y,label\r\n1,2.5,a\r\n3,-4,b",
            "\u{feff}\"x\",\"y\",\"label\"\n\"1\",\"2.5\",\"a\"\n3,-4,b\n",
            " x , y , label \n 1 ,\t2.5 , a \n+3,-4e0,b\n",
            "x, \"y\", \"label\"\n1, \"2.5\", \"a\"\n3,-4,b\n",
            "x,y,label,\n1,2.5,a,\n3,-4,b,\n",
            "\nx,y,label\n1,2.5,a\n3,-4,b\n  \n\n",
            "x;y;label\n1;2.5;a\n3;-4;b\n",
            "x\ty\tlabel\n1\t2.5\ta\n3\t-4\tb\n",
        ] {
            assert_eq!(parse(text).unwrap(), clean, "{text:?}");
        }
    }

    #[test]
    fn the_label_may_be_in_any_column() {
        let clean = parse("x,y,kind\n1,2,a\n3,4,b\n").unwrap();
        let moved =
            |label| Table::parse("x,kind,y\n1,a,2\n3,b,4\n", Dialect::default(), Some(label));
        for label in ["kind", "Kind", "1"] {
            assert_eq!(moved(label).unwrap(), clean);
        }
        assert!(moved("3").unwrap_err().to_string().starts_with("--label 3: there is no such"));
    }

    #[test]
    fn a_bad_row_gives_line_column_and_cause() {
        for (row, column, cause) in [
            ("1,two,a", 2, &*format!("\"two\" {WORD}")),
            (",2,a", 1, "\"\" is not a number"),
            ("1,NaN,a", 2, "\"NaN\" is not a finite number"),
            ("-inf,2,a", 1, "\"-inf\" is not a finite number"),
            ("1e200,2,a", 1, "\"1e200\" is too large to square"),
            ("1,2,", 3, "the label is empty"),
            ("1,2,\"a", 3, "the label spans lines; is a closing quote missing?"),
            ("1,2", 3, "the first line has 3 cells, but this one has 2"),
            ("1,2,a,b", 4, "the first line has 3 cells, but this one has 4"),
        ] {
            for newline in ["\n", "\r\n", "\r"] {
                let text = ["x,y,label", "0,0,a", "", row, "0,0,a"].join(newline);
                assert_eq!(error(&text), format!("line 4, column {column}: {cause}"));
            }
        }
    }

    #[test]
    fn a_doubtful_layout_is_refused_until_an_option_names_it() {
        let usual = Dialect::default();
        for (text, dialect, advice) in [
            ("x label\n1 a\n2 b\n", Dialect { delimiter: Some(b' '), ..usual }, "--delimiter ' '"),
            ("1,a\n2,b\n", Dialect { has_header: Some(false), ..usual }, "--header no"),
            ("0,1\n1,a\n2,b\n", Dialect { has_header: Some(true), ..usual }, "--header yes"),
            (
                "x;y\n1,0;a\n2,0;b\n",
                Dialect { has_decimal_comma: true, ..usual },
                "--decimal-comma",
            ),
        ] {
            let message = error(text);
            assert!(message.starts_with("line ") && message.contains(advice), "{message}");
            let table = Table::parse(text, dialect, None).unwrap();
            assert_eq!((table.features, table.labels.concat()), (vec![1.0, 2.0], "ab".into()));
        }
    }

    #[test]
    fn skipped_lines_are_named() {
        for title in ["Penguins,,\n", "Penguins\n\n", "sep=,\n", "# Made in 2020\n# by a tool\n"] {
            let table = parse(&format!("{title}x,y,label\n1,2,a\n3,4,b\n")).unwrap();
            assert_eq!(table.features, [1.0, 2.0, 3.0, 4.0]);
            assert!(table.warnings.concat().contains("was taken for a title"), "{title}");
        }
        let table = parse("x,y,label\n\n1,2,a\n  \n,,\n3,4,b\n\n").unwrap();
        assert_eq!(table.warnings, ["skipped lines 2, 4, 5, which have no value"]);
    }

    #[test]
    fn likely_slips_get_a_warning() {
        let warnings = |text| parse(text).unwrap().warnings.concat();
        let alike = warnings("x,label\n0,cat\n1,Cat.\n2,cat\n");
        assert!(alike.starts_with("\"Cat.\" and \"cat\" look alike"));
        assert!(warnings(",x,label\n0,5,a\n").starts_with("column 1 has no name"));
        assert_eq!(warnings("x,label\n0,cat\n1,dog\n2,1\n3,-1\n"), "");
    }

    #[test]
    fn too_little_is_refused() {
        assert_eq!(error("\n"), "the file is empty");
        assert!(error("x\n1\n").starts_with("there is one column"));
    }
}
