//! Parallel iterators over the `Ok` value of a `Result`.

use super::declare::wrapper;
use super::option;

wrapper! {
    /// A parallel iterator that yields the `Ok` value, if there is one.
    #[derive(Clone)]
    pub struct IntoIter[T](option::IntoIter<T>);
    impl[T: Send] Item = T;
    is Indexed;
    from[E] |result: Result<T, E>| result.ok().into_par_iter();
}

wrapper! {
    /// A parallel iterator that yields a reference to the `Ok` value, if there is one.
    pub struct Iter['a, T](option::IntoIter<&'a T>);
    impl['a, T: Sync] Item = &'a T;
    is Clone, Indexed;
    from[E] |result: &'a Result<T, E>| result.as_ref().ok().into_par_iter();
}

wrapper! {
    /// A parallel iterator that yields a mutable reference to the `Ok` value, if there is one.
    pub struct IterMut['a, T](option::IntoIter<&'a mut T>);
    impl['a, T: Send] Item = &'a mut T;
    is Indexed;
    from[E] |result: &'a mut Result<T, E>| result.as_mut().ok().into_par_iter();
}
