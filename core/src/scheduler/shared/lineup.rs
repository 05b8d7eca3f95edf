//! The order in which workers get the parts of a dealt loop (`ops/deal.rs`), and the *invitations*
//! that tell a worker which arm to take.
//!
//! Nothing here is part of a protocol. An arm whose invitation is lost, late or wrong is stolen as any
//! other is.

use super::layout::Layout;
use super::{Remote, Role};
use crate::scheduler::job::Team;
use crate::scheduler::sys::clock::SharedMoment;
use crate::scheduler::sys::unmodelled::{AtomicU32, AtomicU64};
use crate::scheduler::sys::{Arc, Moment, Relaxed, store_if_changed};
use crate::scheduler::tuning::PLACES_LAST;
use crossbeam_utils::CachePadded;

/// Tells a worker where to find the arm that is meant for it.
#[derive(Clone, Copy)]
pub struct Invitation {
    /// The worker that has the arm, or `None` for an external thread.
    pub host: Option<usize>,
    pub team: Team,
    /// How many guests of that host should come first.
    pub turn: u16,
}

#[derive(Default)]
pub struct Lineup {
    /// The workers' indices, those that are near each other together.
    order: Box<[AtomicU32]>,
    sorted_at: SharedMoment,
    /// By worker. An invitation is never zero, since its team has a size.
    mailboxes: Box<[CachePadded<AtomicU64>]>,
}

impl Lineup {
    pub fn new(threads: usize) -> Self {
        let order = (0..threads).map(|index| AtomicU32::new(index as u32)).collect();
        let mailboxes = (0..threads).map(|_| CachePadded::default()).collect();
        Self { order, mailboxes, ..Self::default() }
    }

    /// Sorts the workers again if they may have moved. `own` stands in for the one of its `slot`.
    pub fn sort(&self, layout: &Layout, workers: &[Arc<Remote>], own: &Remote, slot: usize) {
        if self.sorted_at.advance(Moment::now(), PLACES_LAST) {
            let place = |index: usize| if index == slot { own } else { &workers[index] }.place();
            let mut order: Vec<_> = (0..workers.len()).collect();
            // The leader's groups come first, so that the halves of its team are whole groups.
            let home = layout.neighbourhood(own.place());
            let key = |&index: &usize| {
                let groups = layout.neighbourhood(place(index));
                (
                    std::array::from_fn::<_, 4, _>(|it| groups[it].wrapping_sub(home[it])),
                    index != slot,
                )
            };
            order.sort_by_cached_key(key);
            self.order
                .iter()
                .zip(order)
                .for_each(|(at, index)| store_if_changed!(at, index as u32));
        }
    }

    /// The team of that size that the holder of `slot` leads.
    pub fn lead(&self, slot: usize, size: u16) -> Team {
        let first = self.order.iter().position(|index| index.load(Relaxed) as usize == slot);
        Team { first: first.unwrap_or(0) as u16, size }
    }

    /// Invites the first member of each half that `host` has split off its team.
    pub fn invite(&self, host: Role, team: Team) {
        let host = if let Role::Worker(index) = host { index as u16 } else { u16::MAX };
        for (Team { first, size }, turn) in team.halves().zip(0..) {
            let guest = self.order[usize::from(first) % self.order.len()].load(Relaxed);
            let word = [host, first, size, turn]
                .into_iter()
                .fold(0, |it, part| it << 16 | u64::from(part));
            self.mailboxes[guest as usize].store(word, Relaxed);
        }
    }

    #[inline]
    pub fn is_invited(&self, worker: usize) -> bool {
        self.mailboxes[worker].load(Relaxed) != 0
    }

    pub fn take_invitation(&self, worker: usize) -> Option<Invitation> {
        let word = Some(self.mailboxes[worker].load(Relaxed)).filter(|&word| word != 0)?;
        self.mailboxes[worker].store(0, Relaxed);
        let [host, first, size, turn] = [48, 32, 16, 0].map(|shift| (word >> shift) as u16);
        Some(Invitation {
            host: (host != u16::MAX).then_some(host.into()),
            team: Team { first, size },
            turn,
        })
    }
}
