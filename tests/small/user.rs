//! A user's program: it calls the global pool from `main`, and returns while the workers live.

use nearfork::prelude::*;
use std::sync::mpsc;

fn main() {
    assert_eq!(nearfork::join(|| 1, || 2), (1, 2));

    let mut words: Vec<String> = (0..14).into_par_iter().map(|n| format!("{}", n % 7)).collect();
    words.par_sort_unstable();
    assert_eq!(words.par_iter().filter(|word| *word == "6").count(), 2);
    assert!(words.is_sorted());

    let mut slots = [0; 4];
    nearfork::scope(|scope| slots.iter_mut().for_each(|slot| scope.spawn(|_| *slot = 1)));
    assert_eq!(slots, [1; 4]);
    assert_eq!(nearfork::submit(|| 2).join(), 2);

    // Miri shows one CPU, and arms that wait for each other need two threads.
    let pool = nearfork::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (sender, receiver) = mpsc::channel();
    let (received, ()) = pool.join(move || receiver.recv(), move || sender.send(1).unwrap());
    assert_eq!(received, Ok(1));
}
