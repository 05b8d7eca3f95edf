//! Groups the rows of a CSV file by k-means, with two matrix multiplies in each round.
//!
//! ```sh
//! cargo run --release --example kmeans -- examples/data/digits.csv
//! ```
//!
//! It reads the same files as the `knn` example. The first distinct rows are the first centres. The
//! clustering ignores the labels, which only show what each cluster holds.

mod common;

use std::{collections::BTreeMap, process::ExitCode, time::Instant};

use clap::{ArgMatches, Command, arg, value_parser};
use common::{Result, Table};
use ndarray::{Array2, ArrayView2, Axis};
use nearfork::linalg::{matmul, matmul_into};
use nearfork::prelude::*;

/// Rounding can make a point swap between two centres for ever.
const MOST_ROUNDS: usize = 300;

#[derive(Debug)]
struct Clustering {
    /// The cluster of each row.
    members: Vec<usize>,
    /// The sum of the squared distances from the rows to their centres.
    inertia: f64,
    rounds: usize,
}

/// Lloyd's algorithm: it alternates the two steps below until no row changes its cluster.
fn cluster(table: &Table, clusters: usize) -> Result<Clustering> {
    let points = ArrayView2::from_shape((table.labels.len(), table.width), &table.features)?;
    let first_rows = first_distinct_rows(points, clusters)?;
    // Far from the origin, the distances in `nearest_centres` would be lost to rounding.
    let points = &points - &points.mean_axis(Axis(0)).expect("there is a row");
    let mut centres = points.select(Axis(0), &first_rows);

    let (mut members, mut rounds) = (Vec::new(), 0);
    while rounds < MOST_ROUNDS {
        rounds += 1;
        let nearest = nearest_centres(&points, &centres)?;
        if nearest == members {
            break;
        }
        members = nearest;
        move_centres(&points, &members, &mut centres)?;
    }
    let inertia = (points - centres.select(Axis(0), &members)).pow2().sum();
    Ok(Clustering { members, inertia, rounds })
}

fn first_distinct_rows(points: ArrayView2<'_, f64>, count: usize) -> Result<Vec<usize>> {
    let mut chosen = Vec::new();
    for (row, point) in points.outer_iter().enumerate() {
        if chosen.iter().all(|&other| points.row(other) != point) {
            chosen.push(row);
        }
        if chosen.len() == count {
            return Ok(chosen);
        }
    }
    let found = chosen.len();
    Err(format!("{count} clusters need as many distinct rows, but there are {found}").into())
}

/// |p - c|² is |p|² + |c|² - 2 p·c, whose first term is the same for every centre.
fn nearest_centres(points: &Array2<f64>, centres: &Array2<f64>) -> Result<Vec<usize>> {
    let norms = centres.pow2().sum_axis(Axis(1));
    let mut scores = Array2::from_shape_fn((points.nrows(), norms.len()), |(_, c)| norms[c]);
    matmul_into(-2.0, points.view(), centres.t(), 1.0, scores.view_mut())?;
    let lowest = |row: &[f64]| (0..row.len()).min_by(|&a, &b| row[a].total_cmp(&row[b]));
    let rows = scores.as_slice().expect("it is row-major").par_chunks(norms.len());
    Ok(rows.map(|row| lowest(row).expect("there is a centre")).collect())
}

/// Moves each centre to the mean of its members. One that has none stays.
fn move_centres(points: &Array2<f64>, members: &[usize], centres: &mut Array2<f64>) -> Result {
    let shape = (centres.nrows(), points.nrows());
    let belongs = Array2::from_shape_fn(shape, |(centre, row)| f64::from(members[row] == centre));
    let sums = matmul(belongs.view(), points.view())?;
    for (centre, &size) in belongs.sum_axis(Axis(1)).indexed_iter() {
        if size > 0.0 {
            centres.row_mut(centre).assign(&(&sums.row(centre) / size));
        }
    }
    Ok(())
}

fn run(table: &Table, arguments: &ArgMatches) -> Result {
    let clusters = usize::from(*arguments.get_one::<u16>("clusters").expect("it has a default"));
    let start = Instant::now();
    let Clustering { members, inertia, rounds } = cluster(table, clusters)?;
    let time = start.elapsed().as_secs_f64() * 1e3;

    let mut tallies = vec![BTreeMap::<&str, usize>::new(); clusters];
    for (&cluster, label) in members.iter().zip(&table.labels) {
        *tallies[cluster].entry(label).or_default() += 1;
    }
    println!("cluster   rows  commonest {:?}", table.label_column);
    for (cluster, tally) in tallies.iter().enumerate() {
        let commonest = tally.iter().max_by_key(|&(_, count)| count);
        let commonest = commonest.map(|(label, count)| format!("{label} ({count})"));
        let size: usize = tally.values().sum();
        println!("{cluster:7} {size:6}  {}", commonest.unwrap_or_default());
    }
    println!(
        "inertia {inertia:.2} after {rounds} of at most {MOST_ROUNDS} rounds, in {time:.1} ms"
    );
    Ok(())
}

fn main() -> ExitCode {
    let command = Command::new("kmeans").about("Groups the rows of a CSV file by k-means").arg(
        arg!(--clusters <K> "How many clusters to make")
            .value_parser(value_parser!(u16).range(1..))
            .default_value("10"),
    );
    common::run_on_file(command, run)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clustered(text: &str, clusters: usize) -> Result<Clustering> {
        cluster(&Table::parse(text, Default::default(), None)?, clusters)
    }

    /// The figures are those of `KMeans(10, init=X[:10], n_init=1, tol=0)`.
    #[test]
    fn digits_agree_with_scikit_learn() {
        let found = clustered(include_str!("data/digits.csv"), 10).unwrap();
        let size = |cluster| found.members.iter().filter(|&&member| member == cluster).count();
        assert_eq!(
            Vec::from_iter((0..10).map(size)),
            [179, 120, 89, 178, 163, 370, 181, 199, 164, 154]
        );
        assert!((found.inertia - 1_167_859.384).abs() < 1e-3, "{}", found.inertia);
    }

    #[test]
    fn points_far_from_the_origin_are_told_apart() {
        let rows = [0, 1, 10, 11].map(|offset| format!("{},a\n", 1_000_000_000_000_u64 + offset));
        let found = clustered(&format!("x,label\n{}", rows.concat()), 2).unwrap();
        assert_eq!((found.members, found.inertia), (vec![0, 0, 1, 1], 1.0));
    }

    #[test]
    fn too_few_distinct_rows_are_refused() {
        let message = "2 clusters need as many distinct rows, but there are";
        for (text, found) in [("x,label\n1,a\n1,b\n", 1), ("x,label\n", 0)] {
            assert_eq!(clustered(text, 2).unwrap_err().to_string(), format!("{message} {found}"));
        }
    }
}
