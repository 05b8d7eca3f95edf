//! Sweeps, profiles and their reports, as a user sees them. The arithmetic is tested beside its
//! code, on fake clocks; nothing here depends on how long anything takes.

#[cfg(unix)]
mod commands;
mod formats;
mod pages;
mod profiles;
mod sweeps;
mod timelines;

use nearfork::speedup::Sweep;

/// The cheapest sweep there is.
fn trivial(name: &str) -> Sweep<'static, u32, u32> {
    Sweep::strong(name, || 1, |n| n, |n| n).threads([1, 2]).rounds(2)
}
