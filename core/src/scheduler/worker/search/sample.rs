//! How a thief in a large pool chooses its victims: it looks at a few at each distance.

use super::{Reach, Round, Searcher, Victim, Work};
use crate::scheduler::shared::{Remote, Status, layout::REMOTE};
use crate::scheduler::sys::{Arc, Moment};
use crate::scheduler::tuning::{ANSWER, PLACES_LAST, PROBES, RIPE, VISIT, time_to_deal};
use crate::topology::Distance;
use std::cmp::Reverse;

/// Those that share a cache with the thief, the rest of its node, or those of other nodes.
fn ring_of(rank: u8) -> usize {
    usize::from(rank >= Distance::Node as u8) + usize::from(rank >= REMOTE)
}

#[derive(Default)]
struct Ring {
    /// Each with its rank, and its number among the workers and then the external threads.
    threads: Vec<(u8, u32)>,
    next: usize,
}

/// A victim as it looked without its lock.
struct Sighting<'a> {
    victim: Victim<'a>,
    status: Status,
    oldest_arm: Option<Moment>,
}

impl Sighting<'_> {
    /// Such arms are meant for others, or too small to be worth a steal.
    fn has_only_a_fresh_share(&self, now: Moment, grace: u64) -> bool {
        let dealt_at = self.victim.1.dealt_at();
        now.nanos_since_any(dealt_at) < grace
            && self.oldest_arm.is_none_or(|since| dealt_at.nanos_since_any(since) == 0)
    }
}

#[derive(Default)]
pub(super) struct Sampler {
    rings: [Ring; 3],
    /// When they were made, and for which CPU and how many external threads.
    made: Option<(Moment, [usize; 2])>,
}

impl Sampler {
    /// An old arm is a large one, so the oldest goes first. It counts as half as old for each ring
    /// farther out, and as older by the time that the thief has idled.
    pub fn try_some(&mut self, round: &mut Round<'_>) -> Option<Work> {
        let (now, idle_since) = (Moment::now(), round.searcher.idle_since());
        let mut seen = self.look_round(round, now);
        let idled = idle_since.map_or(0, |since| now.nanos_since(since));
        let grace = time_to_deal(round.searcher.registry.cores);
        let worth = |it: &Sighting<'_>| {
            let age = it.oldest_arm.map_or(0, |since| now.nanos_since_any(since));
            age.saturating_add(idled) >> ring_of(it.victim.0)
        };
        seen.sort_by_key(|it| (Reverse(worth(it)), it.victim.0));
        seen.iter().find_map(|it @ &Sighting { victim, status, .. }| {
            round.call_for_retry(|| status.intersects(Status::ARMS | Status::JOBS));
            // Thieves that all went for one lock would keep its owner out, so they take turns.
            let take_turn = |gap| victim.1.take_visit(now, gap);
            let is_due = match () {
                () if status.contains(Status::JOBS) => true,
                () if it.has_only_a_fresh_share(now, grace) => false,
                () if status.contains(Status::ARMS) => worth(it) >= RIPE && take_turn(VISIT),
                () if status.contains(Status::REQUESTED) => take_turn(ANSWER),
                () => take_turn(VISIT),
            };
            is_due.then(|| round.visit(victim, VISIT / 2))?
        })
    }

    /// Those that may have work, of the next few threads of each ring. Enough looks cover them all.
    fn look_round<'a>(&mut self, round: &Round<'a>, now: Moment) -> Vec<Sighting<'a>> {
        let (Searcher { registry, remote, .. }, mut seen) = (round.searcher, Vec::new());
        let (workers, place) = (&registry.workers, remote.locate(&registry.settings.layout));
        let rank_of = registry.settings.layout.ranks_from(place);
        let key = [place, round.externals.len()];
        if self
            .made
            .is_none_or(|(at, made_for)| made_for != key || now.nanos_since(at) > PLACES_LAST)
        {
            self.made = Some((now, key));
            self.make_rings(remote, workers.iter().chain(round.externals), &rank_of);
        }
        let mut look_at = |victim @ (_, thread): Victim<'a>| {
            let status = thread.status();
            if round.reach.may_find_work_at(status)
                && (status.contains(Status::DETACHED) || !round.must_pass_over(thread))
            {
                seen.reserve(PROBES.iter().sum::<usize>().saturating_sub(seen.len()));
                seen.push(Sighting { victim, status, oldest_arm: thread.oldest_arm() });
            }
        };
        // A waiter's best hope is the thread that stole from it.
        if let Reach::Within(wait) | Reach::Helping(wait) = round.reach
            && let Some(thief) = workers.get(wait.runner())
        {
            look_at((rank_of(thief.place()), thief));
        }
        for (Ring { threads, next }, probes) in self.rings.iter_mut().zip(PROBES) {
            for _ in 0..probes.min(threads.len()) {
                *next = (*next + 1) % threads.len();
                let (rank, number) = (threads[*next].0, threads[*next].1 as usize);
                look_at((
                    rank,
                    workers.get(number).unwrap_or_else(|| &round.externals[number - workers.len()]),
                ));
            }
        }
        seen
    }

    fn make_rings<'a>(
        &mut self,
        own: &Arc<Remote>,
        all: impl Iterator<Item = &'a Arc<Remote>>,
        rank_of: &impl Fn(usize) -> u8,
    ) {
        self.rings.iter_mut().for_each(|ring| ring.threads.clear());
        for (other, number) in all.zip(0..).filter(|(it, _)| !Arc::ptr_eq(it, own)) {
            let rank = rank_of(other.place());
            self.rings[ring_of(rank)].threads.push((rank, number));
        }
        // Thieves that went round in one order would move as a crowd.
        let scatter = |&(_, number): &(u8, u32)| {
            let hash = (number ^ Arc::as_ptr(own).addr() as u32).wrapping_mul(0x9E37_79B9);
            (hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B)
        };
        self.rings.iter_mut().for_each(|ring| ring.threads.sort_unstable_by_key(scatter));
    }
}
