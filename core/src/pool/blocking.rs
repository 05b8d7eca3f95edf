//! `blocking`: letting another thread work while this one waits for I/O or a lock.

/// Runs `f`, which may block on I/O, a lock or a channel, while another thread works in this one's
/// place.
///
/// `f` runs at once on the calling thread. If there is pending work, a spare thread is woken or
/// started for it; spares are reused, end when idle, and are bounded by
/// [`max_extra_threads`](crate::ThreadPoolBuilder::max_extra_threads). At that bound, or outside any
/// job, `f` simply runs.
///
/// Another thread may use this one's [index](crate::current_thread_index) meanwhile, but this
/// thread has the same index again after `f`. If `f` asks for the index, the thread waits to get it
/// back, and keeps it for the rest of `f`.
///
/// # Examples
///
/// ```
/// let pool = nearfork::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
/// let (sender, receiver) = std::sync::mpsc::sync_channel(0);
/// let (received, ()) = pool.join(
///     move || nearfork::blocking(|| receiver.recv().unwrap()),
///     move || nearfork::blocking(|| sender.send("ping").unwrap()),
/// );
/// assert_eq!(received, "ping");
/// ```
pub fn blocking<R>(f: impl FnOnce() -> R) -> R {
    crate::scheduler::parts::blocking(f)
}
