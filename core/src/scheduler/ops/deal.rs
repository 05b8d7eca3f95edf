//! *Dealing*: handing equal parts of a long loop straight to idle workers. They need not search,
//! and each gets the part that it had last time.

use crate::scheduler::tuning::LEAST_SHARE;
use crate::scheduler::worker::Context;

/// Makes this thread the leader of a team, for about that many nanoseconds of work in no more than
/// `most` shares. Returns the team's size, or zero if the work is not to be dealt. For work that
/// can only be halved, the size is a power of two.
pub fn lead_a_team(nanos: u64, most: usize, is_halved: bool) -> u16 {
    let lead = |cx: &Context| {
        let (pool, slot) = (&cx.registry, cx.presence.slot()?);
        let size = (most.min(pool.num_threads()) as u64).min((nanos / LEAST_SHARE).max(2)) as u16;
        let is_due = size > 1 && pool.cores == pool.num_threads() && !cx.is_sequential();
        (is_due && pool.idle.has_many_searchers()).then(|| {
            if pool.is_large() {
                pool.lineup.sort(&pool.settings.layout, &pool.workers, &cx.remote, slot);
            }
            let size = if is_halved { 1 << size.ilog2() } else { size };
            cx.begin_a_share(pool.lineup.lead(slot, size));
            size
        })
    };
    Context::with_inside(lead).flatten().unwrap_or(0)
}

/// The size of the team that the arm which this thread has just stolen was meant for. It is zero
/// if there was none, or it has more than the `most` shares that the arm can be cut into.
pub fn team_size(most: usize) -> u16 {
    let keep_if_fit = |cx: &Context| {
        let team = Some(cx.take_team()).filter(|it| (1..=most).contains(&it.size.into()))?;
        cx.set_team(team);
        Some(team.size)
    };
    Context::with_inside(keep_if_fit).flatten().unwrap_or(0)
}

/// Offers the newest arms to the rest of this thread's team. It has forked one for each of
/// the team's halves. Returns false if it is alone.
pub fn deal() -> bool {
    let deal = |cx: &Context| {
        let team = Some(cx.take_team()).filter(|team| team.size > 1)?;
        let was_whole = cx.with_deque(|mut deque| {
            let was_whole = deque.open(true);
            deque.earmark(team.halves().rev());
            was_whole
        });
        if was_whole {
            cx.call_for_help(0);
        }
        cx.registry.lineup.invite(cx.remote.role, team);
        Some(())
    };
    Context::with_inside(deal).flatten().is_some()
}
