//! Tables, JSON, CSV and SVG.

use crate::trivial;
use nearfork::speedup::{Limit, Report, Scaling, SpeedupError, Warning};
use std::collections::HashMap;

/// Stands for the reports that users have saved. Never edit it: add a file for a new version.
const VERSION_1: &str = include_str!("report-v1.json");

const AWKWARD_NAMES: [&str; 4] = ["a<b & \"c\", 'd'", "=1+1", "</text><b/>]]>", "&amp; µ ☃"];

fn saved() -> Report {
    Report::from_json(VERSION_1).unwrap()
}

fn named(name: &str) -> Report {
    trivial(name).contender(name, |_| Ok(|n| n)).run().unwrap()
}

fn csv_lines(report: &Report) -> Vec<HashMap<String, String>> {
    let text = report.to_csv();
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn svg_texts(report: &Report) -> Vec<String> {
    let svg = report.to_svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap_or_default().trim().into()).collect()
}

#[test]
fn a_version_1_report_opens() {
    let report = saved();
    assert_eq!((&report.name[..], report.scaling, report.rounds), ("saved", Scaling::Strong, 3));
    assert_eq!((report.machine.cores, report.machine.quota), (2, Some(3)));
    let [_, two, four] = &report.curves[0].points[..] else { panic!("{report:?}") };
    assert_eq!((&two.samples[..], two.speedup.median), (&[0.007, 0.0075, 0.008][..], 1.2));
    assert_eq!((two.lost.unwrap().idleness, four.beyond), (0.002, Some(Limit::Cores)));
    assert_eq!(report.profile.as_ref().unwrap().parallelism(), 8.0);
    assert!(matches!(report.warnings[..], [Warning::DebugBuild, _, _, Warning::Noisy { .. }]));
}

#[test]
fn json_keeps_everything() {
    for report in [saved(), trivial("fresh").profile(8).run().unwrap()] {
        assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
    }
    let value = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(value(&saved().to_json()), value(VERSION_1));
}

#[test]
fn fields_added_by_a_later_release_are_ignored() {
    let extended = VERSION_1.replace("\"threads\"", "\"joules\": 3, \"threads\"");
    assert_eq!(Report::from_json(&extended).unwrap(), saved());
}

#[test]
fn other_text_is_refused_with_a_reason() {
    let later = Report::from_json(r#"{"format_version": 2, "curves": "anything"}"#);
    assert!(matches!(later, Err(SpeedupError::UnknownFormat { version: 2, .. })), "{later:?}");
    for (text, reason) in [
        ("{}", "format_version"),
        (r#"{"format_version": 1}"#, "name"),
        (&VERSION_1[..VERSION_1.len() / 2], "EOF"),
    ] {
        let message = Report::from_json(text).unwrap_err().to_string();
        assert!(
            message.starts_with("not a speedup report") && message.contains(reason),
            "{message}"
        );
    }
}

#[test]
fn the_table_shows_every_figure() {
    assert_eq!(saved().to_string(), include_str!("report-v1.txt"));
}

#[test]
fn csv_has_a_line_for_each_point() {
    let lines = csv_lines(&saved());
    let cells = |line: usize, columns: [&str; 4]| columns.map(|column| &lines[line][column][..]);
    assert_eq!(lines.len(), 6);
    assert_eq!(
        cells(1, ["curve", "threads", "seconds", "speedup"]),
        ["nearfork", "2", "0.0075", "1.2"]
    );
    let columns = ["beyond", "steals", "serial_seconds", "predicted_high"];
    assert_eq!(cells(2, columns), ["cores", "20", "0.009", "4"]);
    assert_eq!(cells(4, columns), ["", "", "0.009", ""]);
}

#[test]
fn the_plot_labels_its_curves_band_and_doubts() {
    let (texts, svg) = (svg_texts(&saved()), saved().to_svg());
    for label in ["saved", "nearfork", "rayon", "ideal", "ignoring memory bandwidth", "debug build"]
    {
        assert!(texts.iter().any(|text| text.contains(label)), "{label} in {texts:?}");
    }
    assert_eq!(svg.matches("<polygon").count(), 2, "a band in each panel");
}

#[test]
fn awkward_names_stay_text() {
    for name in AWKWARD_NAMES {
        let report = named(name);
        let read = Report::from_json(&report.to_json()).unwrap();
        assert_eq!([&read.name, &read.curves[1].name], [name; 2]);
        assert_eq!(svg_texts(&report).iter().filter(|text| *text == name).count(), 2);
        let cell = if name.starts_with('=') { format!("'{name}") } else { name.into() };
        let line = &csv_lines(&report)[2];
        assert_eq!([&line["name"], &line["curve"]], [&cell; 2]);
    }
}

#[test]
fn no_name_starts_a_formula() {
    let mut report = saved();
    for name in ["+1", "-1", "@sum", " =1", "\t=1"] {
        report.name = name.into();
        assert_eq!(csv_lines(&report)[0]["name"], format!("'{name}"));
    }
}

#[test]
fn control_characters_and_long_names_do_not_break_the_layout() {
    let report = named("one\ntwo\0three");
    assert!(svg_texts(&report).contains(&"one two three".into()));
    assert!(report.to_string().starts_with("one two three: "));
    assert_eq!(csv_lines(&report)[0]["name"], report.name);
    assert!(svg_texts(&named(&"é".repeat(500))).iter().all(|text| text.chars().count() < 120));
}

#[test]
fn an_edited_report_still_renders() {
    let edits: [fn(&mut Report); 5] = [
        |report| report.curves.clear(),
        |report| report.curves[0].points.clear(),
        |report| report.curves[0].points[0].serial_samples.clear(),
        |report| report.curves[0].points[1].threads = 0,
        |report| report.curves[0].points[0].speedup.median = f64::NAN,
    ];
    for edit in edits {
        let mut report = saved();
        edit(&mut report);
        let points: usize = report.curves.iter().map(|curve| curve.points.len()).sum();
        assert_eq!(csv_lines(&report).len(), points);
        assert!(report.to_string().starts_with("saved") && svg_texts(&report)[0] == "saved");
    }
}
