//! Names and numbers as people read them.

/// Makes a name fit on one line. Control characters would also steer a terminal, and XML forbids them.
pub(super) fn one_line(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// Three significant digits, or all of a whole number's.
pub(super) fn figure(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

/// The unit that suits a time, and how many of it make a second.
pub(super) fn unit_for(seconds: f64) -> (&'static str, f64) {
    let units = [("s", 1.0), ("ms", 1e3), ("µs", 1e6)];
    units.into_iter().find(|(_, scale)| seconds * scale >= 1.0).unwrap_or(("ns", 1e9))
}

pub(super) fn time(seconds: f64) -> String {
    let (unit, scale) = unit_for(seconds);
    format!("{} {unit}", figure(seconds * scale))
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
