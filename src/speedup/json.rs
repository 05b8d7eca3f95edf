//! Saving and reading reports.
//!
//! Every later release must read what this one writes. A new field needs a default and keeps the
//! version; any other change, a new variant included, raises it and keeps a reader for the old one.

use super::{Report, SpeedupError};
use serde::{Deserialize, Serialize};

const FORMAT_VERSION: u64 = 1;

#[derive(Serialize)]
struct Saved<'a> {
    format_version: u64,
    #[serde(flatten)]
    report: &'a Report,
}

#[derive(Deserialize)]
struct Header {
    format_version: u64,
}

impl Report {
    /// Writes the whole report as JSON, with a format version. Needs the feature `serde`.
    pub fn to_json(&self) -> String {
        let saved = Saved { format_version: FORMAT_VERSION, report: self };
        serde_json::to_string_pretty(&saved).expect("a report has only strings for keys") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this release or an earlier one. Needs the
    /// feature `serde`.
    ///
    /// # Errors
    ///
    /// If the text is not such a report, or is in the format of a later release.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Report, speedup::Sweep};
    ///
    /// let report = Sweep::strong("fib", || 10, fib_serial, fib).rounds(1).run()?;
    /// assert_eq!(Report::from_json(&report.to_json())?, report);
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Self, SpeedupError> {
        let invalid =
            |error: serde_json::Error| SpeedupError::NotAReport { reason: error.to_string() };
        match serde_json::from_str::<Header>(text).map_err(invalid)?.format_version {
            FORMAT_VERSION => serde_json::from_str(text).map_err(invalid),
            version => Err(SpeedupError::UnknownFormat { version }),
        }
    }
}
