//! Training and batch encoding with tokenizers, whose own tests of them need files from the network.

use tokenizers::Tokenizer;
use tokenizers::models::TrainerWrapper;
use tokenizers::models::bpe::{BPE, BpeTrainer};
use tokenizers::pre_tokenizers::whitespace::WhitespaceSplit;
use tokenizers::utils::parallelism::{has_parallelism_been_used, set_parallelism};

/// Trains on `lines`, and returns the tokenizer as JSON with the tokens of each line.
fn train_and_encode(lines: &[String]) -> (String, Vec<Vec<u32>>) {
    let mut tokenizer = Tokenizer::new(BPE::default());
    tokenizer.with_pre_tokenizer(Some(WhitespaceSplit));
    let trainer = BpeTrainer::builder().vocab_size(200).show_progress(false).build();
    tokenizer.train(&mut TrainerWrapper::from(trainer), lines.iter()).unwrap();
    let encodings = tokenizer.encode_batch(lines.to_vec(), false).unwrap();
    let ids = encodings.iter().map(|encoding| encoding.get_ids().to_vec()).collect();
    (tokenizer.to_string(false).unwrap(), ids)
}

#[test]
fn parallel_and_serial_runs_agree() {
    let line = |i: u64| format!("{:x} {:o} {}", i * i % 9973, i * 31 % 4099, i % 257);
    let lines: Vec<_> = (0..5000).map(line).collect();
    set_parallelism(false);
    let serial = train_and_encode(&lines);
    set_parallelism(true);
    assert!(train_and_encode(&lines) == serial);
    assert!(has_parallelism_been_used());
}
