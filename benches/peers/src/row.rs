//! One line of the table, and whether it meets its target.

use std::fmt;

use crate::{Times, format_time};

/// A library measured against itself gives ratios this far below 1.
const TIE: f64 = 0.95;

/// What nearfork's time has to be.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// At least this many times as fast as the peer.
    Speedup(f64),
    /// As fast as the peer, or tied with it.
    NotSlower,
    /// At most `factor` times the peer's time, plus `slack` seconds.
    Within { factor: f64, slack: f64 },
    /// At most this many seconds, whatever the peer takes.
    Time(f64),
}

impl Target {
    /// Returns the median share of its allowed time that nearfork took: up to 1 meets the target.
    pub fn share_used(self, ours: &Times, peer: &Times) -> f64 {
        let allowed = |peer: f64| match self {
            Self::Speedup(speedup) => peer / speedup,
            Self::NotSlower => peer / TIE,
            Self::Within { factor, slack } => factor * peer + slack,
            Self::Time(limit) => limit,
        };
        // Taking no time meets even a limit of none.
        let share = |ours, peer| {
            if ours > 0.0 { ours / allowed(peer) } else { 0.0 }
        };
        ours.pair(peer, share).median()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Speedup(speedup) => write!(f, "ratio ≥ {speedup}"),
            Self::NotSlower => write!(f, "not slower (≥ {TIE})"),
            Self::Within { factor, slack: 0.0 } => write!(f, "≤ {factor} × peer"),
            Self::Within { factor, slack } => {
                write!(f, "≤ {factor} × peer + {}", format_time(slack))
            }
            Self::Time(0.0) => write!(f, "none"),
            Self::Time(limit) => write!(f, "≤ {}", format_time(limit)),
        }
    }
}

/// nearfork against one peer on one piece of work. It displays as a Markdown table row.
#[derive(Clone, Debug)]
pub struct Row {
    /// What was measured.
    pub work: String,
    /// See [`Target::share_used`].
    pub share_used: f64,
    ours: f64,
    peers: String,
    pub(crate) ratio: f64,
    target: Target,
}

impl Row {
    pub(crate) const HEADER: &str = "\
        | Work | nearfork | Peer | Ratio (peer / nearfork) | Target | Result (share of allowed time) |\n\
        |---|--:|---|--:|---|---|";

    /// Judges `ours` against `peer`, which must come from the same comparison.
    pub fn new(work: &str, ours: &Times, peer_name: &str, peer: &Times, target: Target) -> Self {
        Self {
            work: work.to_owned(),
            share_used: target.share_used(ours, peer),
            ours: ours.median(),
            peers: format!("{peer_name} {}", format_time(peer.median())),
            ratio: ours.speedup_over(peer),
            target,
        }
    }

    /// Shows one more contender's time, which the ratio and the target do not refer to.
    pub fn beside(mut self, name: &str, times: &Times) -> Self {
        self.peers += &format!(" ({name} {})", format_time(times.median()));
        self
    }

    /// Tells whether the target is met.
    pub fn is_met(&self) -> bool {
        self.share_used <= 1.0
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ours = format_time(self.ours);
        write!(f, "| {} | {ours} | {} | ", self.work, self.peers)?;
        if self.ratio.is_finite() {
            write!(f, "{:.2}", self.ratio)?;
        }
        let result = if self.is_met() { "met" } else { "**missed**" };
        let percent = self.share_used * 100.0;
        write!(f, " | {} | {result} ({percent:.0}%) |", self.target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(ours: &[f64], peer: &[f64], target: Target) -> Row {
        let (ours, peer) = (Times(ours.to_vec()), Times(peer.to_vec()));
        Row::new("work", &ours, "peer", &peer, target)
    }

    #[test]
    fn the_ratio_pairs_the_rounds() {
        // The ratio of the medians would be 1.5.
        let row = row(&[1.0, 2.0, 4.0], &[3.0, 2.0, 12.0], Target::Speedup(2.0));
        let expected = "| work | 2.00 s | peer 3.00 s | 3.00 | ratio ≥ 2 | met (67%) |";
        assert_eq!(row.to_string(), expected);
    }

    #[test]
    fn each_target_has_its_limit() {
        let (factor, slack) = (1.5, 2.0);
        for (target, limit) in [
            (Target::Speedup(2.5), 4.0),
            (Target::NotSlower, 10.5),
            (Target::Within { factor, slack }, 17.0),
            (Target::Time(3.0), 3.0),
            (Target::Time(0.0), 0.0),
        ] {
            assert!(row(&[limit], &[10.0], target).is_met(), "{target}");
            assert!(!row(&[limit + 0.1], &[10.0], target).is_met(), "{target}");
        }
    }
}
