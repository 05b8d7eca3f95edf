//! The workers among whom a part of a loop is to be dealt (see `ops/deal.rs`). A team is only a
//! hint: any thief may still take the work.

/// `size` workers in a row from `first` on, in the circular order of `shared/lineup.rs`. The
/// default is no team.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Team {
    pub first: u16,
    pub size: u16,
}

impl Team {
    /// How many members of a team of that size take the first half of its work.
    #[inline]
    pub fn first_half(size: usize) -> usize {
        size.div_ceil(2)
    }

    /// The teams that its first member splits off, the largest first.
    pub fn halves(self) -> impl DoubleEndedIterator<Item = Self> {
        let size_after = move |halvings: u32| self.size.div_ceil(1_u16 << halvings);
        (0..self.size.next_power_of_two().ilog2()).map(move |halvings| {
            let (all, kept) = (size_after(halvings), size_after(halvings + 1));
            Self { first: self.first + kept, size: all - kept }
        })
    }
}

#[cfg(all(test, not(nearfork_loom)))]
mod tests {
    use super::*;

    fn members(team: Team) -> Vec<u16> {
        std::iter::once(team.first).chain(team.halves().rev().flat_map(members)).collect()
    }

    #[test]
    fn halving_a_team_reaches_each_member_once_and_in_order() {
        for size in (1..300).chain([8_191, 8_192]) {
            let team = Team { first: 8_191, size };
            assert!(members(team).into_iter().eq(8_191..8_191 + size));
            let kept = team.halves().next().map_or(1, |largest| size - largest.size);
            assert_eq!(usize::from(kept), Team::first_half(size.into()));
        }
    }
}
