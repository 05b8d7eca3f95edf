//! A user's program, which the scripts beside it build outside the checkout.

use ndarray::Array2;
use rayon::batch::{Column, Loader, Plan, Preprocessor, Rows};
use rayon::prelude::*;
use std::ops::ControlFlow;
use std::sync::mpsc;

fn main() {
    forks();
    loops();
    detached_jobs();
    matrices();
    println!("ran on {} threads", rayon::current_num_threads());
}

fn forks() {
    assert_eq!(rayon::join(|| 1, || rayon::join(|| 2, || 3)), (1, (2, 3)));
    let mut slots = [0; 8];
    rayon::scope(|scope| slots.iter_mut().for_each(|slot| scope.spawn(|_| *slot = 1)));
    assert_eq!(slots, [1; 8]);
    assert_eq!(rayon::broadcast(|it| it.index()), Vec::from_iter(0..rayon::current_num_threads()));
}

fn loops() {
    let mut numbers: Vec<u64> = (0..100_000u64).into_par_iter().map(|n| n * 7 % 100_000).collect();
    numbers.par_sort_unstable();
    assert!(numbers.iter().copied().eq(0..100_000));
    assert_eq!(numbers.par_iter().with_affinity().sum::<u64>(), 4_999_950_000);
    assert_eq!(numbers.iter().par_bridge().filter(|&n| n % 2 == 0).count(), 50_000);
    assert!(numbers.par_iter().all(|_| rayon::current_thread_index().is_some()));

    let mut squares = Vec::new();
    let keep = |square| {
        squares.push(square);
        ControlFlow::<()>::Continue(())
    };
    assert!(rayon::pipeline(1..5, 2, |n| n * n, keep).is_continue());
    assert_eq!(squares, [1, 4, 9, 16]);
}

fn detached_jobs() {
    let (sender, receiver) = mpsc::channel();
    rayon::spawn(move || sender.send(1).unwrap());
    assert_eq!(rayon::blocking(|| receiver.recv()), Ok(1));
    assert_eq!(rayon::submit(|| rayon::submit(|| 2).join()).join(), 2);
    assert_eq!(rayon::spawn_future(async { 3 }).join(), 3);
}

fn matrices() {
    let table = Array2::from_shape_fn((200, 100), |(row, column)| (row * column % 7) as f32);
    assert_eq!(rayon::linalg::matmul(table.view(), table.t()).unwrap(), table.dot(&table.t()));

    let columns = vec![Column::standardize(); 100];
    let fitted = Preprocessor::fit(table.view(), &Rows::all(200), &columns).unwrap();
    let loader = Loader::<Array2<f32>>::table(table.view(), &fitted).unwrap();
    let (plan, mut rows) = (Plan::new(0..200, 32).unwrap().shuffle(1), 0);
    loader.for_each(plan.epoch(0), |batch| rows += batch.features.nrows()).unwrap();
    assert_eq!(rows, 200);
}
