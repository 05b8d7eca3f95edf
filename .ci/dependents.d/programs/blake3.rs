//! blake3's parallel hash against its serial one.

fn assert_same_hash(length: usize) {
    let bytes: Vec<u8> = (0..length).map(|i| (i % 251) as u8).collect();
    let parallel = blake3::Hasher::new().update_rayon(&bytes).finalize();
    assert_eq!(parallel, blake3::hash(&bytes), "{length} bytes");
}

const LENGTHS: [usize; 6] = [0, 1025, 32 << 10, (32 << 10) + 1, 1_000_003, 16 << 20];

#[test]
fn from_outside_the_pool() {
    LENGTHS.into_iter().for_each(assert_same_hash);
}

#[test]
fn several_at_once_in_pools_of_each_size() {
    for threads in [1, 2, 5] {
        let pool = rayon_core::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.scope(|scope| {
            for length in LENGTHS {
                scope.spawn(move |_| assert_same_hash(length));
            }
        });
    }
}
