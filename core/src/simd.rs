//! Which vector instructions the kernels may use.

use crate::environment::setting;
use std::sync::LazyLock;

/// Caps the level, so that one machine can measure the kernels meant for others.
const CAP_VARIABLE: &str = "NEARFORK_SIMD";

/// An instruction set. Each includes the ones before it.
///
/// Running code for a level is sound only if it came from [`Level::detect`] or
/// [`Level::available`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Whatever the compilation target has.
    Portable,
    /// `avx2`, `fma` and `popcnt`.
    Avx2,
    /// Also `avx512f`, `avx512dq` and `avx512vl`.
    Avx512,
}

impl Level {
    /// The best level of this CPU, or a lower one that `NEARFORK_SIMD` names.
    #[inline]
    pub fn detect() -> Self {
        static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
            let best = Level::available().last().unwrap_or(Level::Portable);
            best.min(Level::cap())
        });
        *CHOSEN
    }

    /// Every level that this CPU can run, lowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Portable, Self::Avx2, Self::Avx512].into_iter().take_while(|level| level.runs_here())
    }

    fn cap() -> Self {
        let parse = |word: &str| match word {
            "none" => Some(Self::Portable),
            "avx2" => Some(Self::Avx2),
            _ => (word == "avx512").then_some(Self::Avx512),
        };
        setting(CAP_VARIABLE, "`avx512`, `avx2` or `none`", parse).unwrap_or(Self::Avx512)
    }

    /// Whether the CPU has what this level adds to the one before.
    fn runs_here(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            match self {
                Self::Portable => true,
                Self::Avx2 => has!("avx2") && has!("fma") && has!("popcnt"),
                Self::Avx512 => has!("avx512f") && has!("avx512dq") && has!("avx512vl"),
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            self == Self::Portable
        }
    }
}
