//! Programs that must not compile.
//!
//! Each follows a twin that does compile and differs in one place, so that place is why it fails.

/// The first arm of a `join` cannot capture an `Rc`.
///
/// ```
/// let shared = std::sync::Arc::new(1);
/// nearfork::join(move || drop(shared), || ());
/// ```
///
/// ```compile_fail,E0277
/// let shared = std::rc::Rc::new(1);
/// nearfork::join(move || drop(shared), || ());
/// ```
mod rc_in_first_arm {}

/// Nor can the second.
///
/// ```
/// let shared = std::sync::Arc::new(1);
/// nearfork::join(|| (), move || drop(shared));
/// ```
///
/// ```compile_fail,E0277
/// let shared = std::rc::Rc::new(1);
/// nearfork::join(|| (), move || drop(shared));
/// ```
mod rc_in_second_arm {}

/// An arm cannot return an `Rc`.
///
/// ```
/// nearfork::join(|| (), || std::sync::Arc::new(1));
/// ```
///
/// ```compile_fail,E0277
/// nearfork::join(|| (), || std::rc::Rc::new(1));
/// ```
mod rc_from_an_arm {}

/// The arms of a `join_context` cannot share a cell.
///
/// ```
/// let slot = std::sync::OnceLock::new();
/// nearfork::join_context(|_| slot.set(1), |_| slot.set(2));
/// ```
///
/// ```compile_fail,E0277
/// let slot = std::cell::OnceCell::new();
/// nearfork::join_context(|_| slot.set(1), |_| slot.set(2));
/// ```
mod cell_in_both_arms {}

/// Two arms cannot change one variable.
///
/// ```
/// let (mut a, mut b) = (0, 0);
/// nearfork::join(|| a += 1, || b += 1);
/// ```
///
/// ```compile_fail,E0499
/// let (mut a, mut b) = (0, 0);
/// nearfork::join(|| a += 1, || a += 1);
/// ```
mod one_mutable_borrow_in_both_arms {}

/// A scope's job cannot borrow a cell, even where the body may.
///
/// ```
/// let slot = std::sync::OnceLock::new();
/// nearfork::in_place_scope(|scope| scope.spawn(|_| _ = slot.set(1)));
/// ```
///
/// ```compile_fail,E0277
/// let slot = std::cell::OnceCell::new();
/// nearfork::in_place_scope(|scope| scope.spawn(|_| _ = slot.set(1)));
/// ```
mod cell_in_a_scope_job {}

/// A FIFO scope's job cannot capture an `Rc`.
///
/// ```
/// let shared = std::sync::Arc::new(1);
/// nearfork::in_place_scope_fifo(|scope| scope.spawn_fifo(move |_| drop(shared)));
/// ```
///
/// ```compile_fail,E0277
/// let shared = std::rc::Rc::new(1);
/// nearfork::in_place_scope_fifo(|scope| scope.spawn_fifo(move |_| drop(shared)));
/// ```
mod rc_in_a_fifo_job {}

/// A scope's job cannot borrow from the body, which ends first.
///
/// ```
/// nearfork::scope(|scope| {
///     let local = 1;
///     scope.spawn(move |_| assert_eq!(local, 1));
/// });
/// ```
///
/// ```compile_fail,E0373
/// nearfork::scope(|scope| {
///     let local = 1;
///     scope.spawn(|_| assert_eq!(local, 1));
/// });
/// ```
mod short_borrow_in_a_scope_job {}

/// A FIFO scope's job cannot borrow from the job that spawned it.
///
/// ```
/// nearfork::scope_fifo(|scope| scope.spawn_fifo(|scope| {
///     let local = 1;
///     scope.spawn_fifo(move |_| assert_eq!(local, 1));
/// }));
/// ```
///
/// ```compile_fail,E0373
/// nearfork::scope_fifo(|scope| scope.spawn_fifo(|scope| {
///     let local = 1;
///     scope.spawn_fifo(|_| assert_eq!(local, 1));
/// }));
/// ```
mod short_borrow_in_a_fifo_job {}

/// A `Scope` cannot pass for one that accepts shorter borrows.
///
/// ```
/// use nearfork::Scope;
/// fn cast<'short, 'long: 'short>(scope: &'short Scope<'long>) -> &'short Scope<'long> {
///     scope
/// }
/// ```
///
/// ```compile_fail
/// use nearfork::Scope;
/// fn cast<'short, 'long: 'short>(scope: &'short Scope<'long>) -> &'short Scope<'short> {
///     scope
/// }
/// ```
mod shortened_scope {}

/// A `ScopeFifo` cannot pass for one that accepts shorter borrows.
///
/// ```
/// use nearfork::ScopeFifo;
/// fn cast<'short, 'long: 'short>(scope: &'short ScopeFifo<'long>) -> &'short ScopeFifo<'long> {
///     scope
/// }
/// ```
///
/// ```compile_fail
/// use nearfork::ScopeFifo;
/// fn cast<'short, 'long: 'short>(scope: &'short ScopeFifo<'long>) -> &'short ScopeFifo<'short> {
///     scope
/// }
/// ```
mod shortened_fifo_scope {}

/// A scope cannot be kept past its end.
///
/// ```
/// let mut kept = None;
/// nearfork::in_place_scope(|scope| kept = Some(size_of_val(scope)));
/// ```
///
/// ```compile_fail,E0521
/// let mut kept = None;
/// nearfork::in_place_scope(|scope| kept = Some(scope));
/// ```
mod escaped_scope {}

/// A detached job cannot borrow.
///
/// ```
/// let local = 1;
/// nearfork::spawn(move || assert_eq!(local, 1));
/// ```
///
/// ```compile_fail,E0373
/// let local = 1;
/// nearfork::spawn(|| assert_eq!(local, 1));
/// ```
mod borrow_in_a_detached_job {}

/// Nor can a detached broadcast.
///
/// ```
/// let local = 1;
/// nearfork::spawn_broadcast(move |_| assert_eq!(local, 1));
/// ```
///
/// ```compile_fail,E0373
/// let local = 1;
/// nearfork::spawn_broadcast(|_| assert_eq!(local, 1));
/// ```
mod borrow_in_a_detached_broadcast {}

/// A detached job cannot capture an `Rc`.
///
/// ```
/// let shared = std::sync::Arc::new(1);
/// nearfork::spawn_fifo(move || drop(shared));
/// ```
///
/// ```compile_fail,E0277
/// let shared = std::rc::Rc::new(1);
/// nearfork::spawn_fifo(move || drop(shared));
/// ```
mod rc_in_a_detached_job {}

/// `install` cannot take an `Rc` to the pool.
///
/// ```
/// let shared = std::sync::Arc::new(1);
/// let pool = nearfork::ThreadPoolBuilder::new().build().unwrap();
/// pool.install(move || drop(shared));
/// ```
///
/// ```compile_fail,E0277
/// let shared = std::rc::Rc::new(1);
/// let pool = nearfork::ThreadPoolBuilder::new().build().unwrap();
/// pool.install(move || drop(shared));
/// ```
mod rc_in_install {}

/// A broadcast cannot return an `Rc`.
///
/// ```
/// nearfork::broadcast(|_| std::sync::Arc::new(1));
/// ```
///
/// ```compile_fail,E0277
/// nearfork::broadcast(|_| std::rc::Rc::new(1));
/// ```
mod rc_from_a_broadcast {}

/// A broadcast's threads cannot share a cell, even one that was moved in.
///
/// ```
/// let slot = std::sync::OnceLock::new();
/// nearfork::broadcast(move |context| slot.set(context.index()));
/// ```
///
/// ```compile_fail,E0277
/// let slot = std::cell::OnceCell::new();
/// nearfork::broadcast(move |context| slot.set(context.index()));
/// ```
mod cell_in_a_broadcast {}

/// Nor can those of a scope's broadcast.
///
/// ```
/// let slot = std::sync::OnceLock::new();
/// nearfork::scope(move |scope| scope.spawn_broadcast(move |_, _| _ = slot.set(1)));
/// ```
///
/// ```compile_fail,E0277
/// let slot = std::cell::OnceCell::new();
/// nearfork::scope(move |scope| scope.spawn_broadcast(move |_, _| _ = slot.set(1)));
/// ```
mod cell_in_a_scopes_broadcast {}
