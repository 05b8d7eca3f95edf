//! Summaries, and the web page.

use crate::trivial;
use nearfork::speedup::{Report, Summary, Verdict};
use roxmltree::{Document, ParsingOptions};

fn saved() -> Report {
    Report::from_json(include_str!("report-v1.json")).unwrap()
}

fn parse(page: &str) -> Document<'_> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(page, options).unwrap()
}

fn texts(node: roxmltree::Node<'_, '_>, tag: &str) -> Vec<String> {
    let nodes = node.descendants().filter(|node| node.has_tag_name(tag));
    nodes.map(|node| node.text().unwrap_or_default().trim().into()).collect()
}

#[test]
fn a_summary_has_a_row_for_each_report_and_each_warning_once() {
    let mut other = saved();
    (other.name, other.profile) = ("other\nname".into(), None);
    other.curves.truncate(1);
    let reports = [saved(), other];
    let text = Summary::of(&reports).to_string();
    let expected = "
             serial  on 1  on 2  on *4  vs rayon       on 16 cores  what limits it
saved       9.00 ms  0.75  1.20   1.50      1.33  4.00 (2.43-6.00)  too little parallelism
other name  9.00 ms  0.75  1.20   1.50                              too fine a grain
";
    assert!(text.contains(expected), "{text}");
    assert_eq!(text.matches("debug build").count(), 1);
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    assert_eq!(reports[0].verdict(), Some(Verdict::TooLittleParallelism));
    assert_eq!(Summary::of(&[]).to_string(), "");
}

#[test]
fn one_thread_and_no_profile_give_no_verdict() {
    let mut report = saved();
    report.curves[0].points.truncate(1);
    report.profile = None;
    assert_eq!(report.verdict(), None);
    assert!(report.summary().to_string().contains("not known"));
}

#[test]
fn each_panel_has_its_own_legend_and_marks_counts_past_the_cores() {
    let mut report = saved();
    report.timeline = trivial("recorded").timeline().run().unwrap().timeline;
    let page = report.summary().to_html();
    let page = parse(&page);
    let panels = page.descendants().filter(|node| node.has_tag_name("svg"));
    let panels = Vec::from_iter(panels.map(|svg| texts(svg, "text").join("|")));
    let expected = [
        ["Speedup", "rayon", "past this machine's cores"],
        ["Efficiency", "rayon", "past this machine's cores"],
        ["Predicted", "estimate", "past this machine's cores"],
        ["time went", "inflation", "on *4"],
        ["on 2 threads", "asleep", "worker 1"],
    ];
    assert_eq!(panels.len(), expected.len());
    for (panel, words) in panels.iter().zip(expected) {
        assert!(words.iter().all(|word| panel.contains(word)), "{words:?} in {panel}");
    }
}

#[test]
fn the_page_needs_nothing_else_and_names_stay_text() {
    for name in ["<script>f()</script>", "</text></svg><img src=x>", "\"'&amp; ]]> <!--"] {
        let mut report =
            trivial(name).curve_name(name).contender(name, |_| Ok(|n| n)).run().unwrap();
        report.command = Some(name.into());
        let page = report.summary().to_html();
        let page = parse(&page);
        for tag in ["a", "h2", "code", "text"] {
            assert!(texts(page.root(), tag).contains(&name.into()), "{name} in {tag}");
        }
        for node in page.descendants() {
            assert!(!node.has_tag_name("script") && !node.has_attribute("src"));
            assert!(node.attribute("href").is_none_or(|link| link.starts_with('#')));
        }
    }
}

#[test]
fn an_edited_report_still_has_a_page() {
    let edits: [fn(&mut Report); 7] = [
        |report| report.curves.clear(),
        |report| report.curves[0].points.clear(),
        |report| report.curves[1].points[1].samples.clear(),
        |report| report.curves[0].points[1].threads = 0,
        |report| report.curves[0].points[1].capacity.median = f64::NAN,
        |report| report.profile.as_mut().unwrap().cores = 0,
        |report| report.machine.cores = 0,
    ];
    for edit in edits {
        let mut report = saved();
        edit(&mut report);
        assert_eq!(texts(parse(&report.summary().to_html()).root(), "h2"), ["saved"]);
    }
}
