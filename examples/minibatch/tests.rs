//! The example from its arguments to its output file.

use std::{fs, path::Path, path::PathBuf};

use ndarray::{Array2, Axis, ShapeBuilder, array};
use ndarray_npy::{WriteNpyExt, read_npy};
use tempfile::TempDir;

use super::*;

const ALONE: Shard = Shard { rank: 0, world_size: 1 };
const CLEAN: &str = "x,kind,y\n1,b,NA\n2,a,4\n3,NA,8\n";

/// A folder with one input file.
struct Job {
    folder: TempDir,
    input: PathBuf,
}

impl Job {
    fn new(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let input = folder.path().join(name);
        fs::write(&input, contents).unwrap();
        Self { folder, input }
    }

    fn npy(array: impl WriteNpyExt) -> Self {
        let mut bytes = Vec::new();
        array.write_npy(&mut bytes).unwrap();
        Self::new("in.npy", bytes)
    }

    fn run_to(&self, out: &Path, arguments: &[&str], shard: Shard) -> Result<()> {
        let fixed = ["minibatch", self.input.to_str().unwrap(), "--out", out.to_str().unwrap()];
        run(&options::command().try_get_matches_from(fixed.iter().chain(arguments))?.into(), shard)
    }

    fn shard(&self, arguments: &[&str], shard: Shard) -> Array2<f32> {
        self.run_to(&self.folder.path().join("out{rank}.npy"), arguments, shard).unwrap();
        read_npy(self.folder.path().join(format!("out{}.npy", shard.rank))).unwrap()
    }

    fn features(&self, arguments: &[&str]) -> Array2<f32> {
        self.shard(arguments, ALONE)
    }

    #[track_caller]
    fn fails_with(&self, arguments: &[&str], expected: &str) {
        let outcome = self.run_to(&self.folder.path().join("out.npy"), arguments, ALONE);
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
        assert_eq!(fs::read_dir(&self.folder).unwrap().count(), 1, "something was left behind");
    }
}

fn csv(text: &str) -> Job {
    Job::new("in.csv", text)
}

#[test]
fn penguins_agree_with_scikit_learn() {
    let expected: serde_json::Value = include_str!("../data/expected.json").parse().unwrap();
    let expected = &expected["penguins"]["impute_mean_then_standard"]["first_four_rows"];
    let features = csv(PENGUINS).features(&["--label", "species", "--epochs", "2"]);
    assert_eq!(features.dim(), (344, 11));
    for row in 0..4 {
        for (place, column) in [3, 4, 5, 6, 10].into_iter().enumerate() {
            let expected = expected[row][place].as_f64().unwrap();
            assert!((f64::from(features[[row, column]]) - expected).abs() < 1e-6);
        }
    }
    // Torgersen, then male, female, female and missing.
    let one_hot = features.select(Axis(0), &[0, 1, 3]).select(Axis(1), &[0, 1, 2, 7, 8, 9]);
    assert_eq!(
        one_hot.mapv(|it| it as u8),
        array![[0, 0, 1, 0, 1, 0], [0, 0, 1, 1, 0, 0], [0, 0, 1, 0, 0, 1]]
    );
}

#[test]
fn shards_interleave_to_the_shuffled_table() {
    let (job, arguments) = (csv(PENGUINS), ["--shuffle", "9", "--batch-size", "50"]);
    let order =
        Vec::from_iter(Plan::new(0..344, 7).unwrap().shuffle(9).epoch(0).flat_map(|it| it.rows));
    let whole = job.features(&[]).select(Axis(0), &order);
    for rank in 0..3 {
        let shard = job.shard(&arguments, Shard { rank, world_size: 3 });
        assert_eq!(shard, whole.slice(ndarray::s![rank..;3, ..]));
    }
    assert_eq!(csv(CLEAN).shard(&[], Shard { rank: 4, world_size: 5 }).dim(), (0, 5));
}

#[test]
fn other_spellings_give_the_clean_result() {
    let clean = csv(CLEAN).features(&["--label", "x"]);
    for text in [
        "x,kind,y\r\n1,b,NA\r\n2,a,4\r\n3,NA,8",
        "\u{feff}\"x\",\"kind\",\"y\"\n\"1\",\"b\",\"\"\n2,a,\"4\"\n3,,8\n",
        " x , kind ,y\n 1 ,\tb , NaN\n2, \"a\" , \"4\"\n+3, ,8e0\n",
        "x,kind,y,\n1,b,,\n2,a,4,\n3,,8,\n",
        "\nx,kind,y\n\n1,b,\n  \n,,\n2,a,4\n3,N/A,8\n\n",
    ] {
        assert_eq!(csv(text).features(&["--label", "x"]), clean, "{text:?}");
    }
    for (separator, name) in [(";", ";"), ("\t", "tab")] {
        let job = csv(&CLEAN.replace(',', separator));
        job.fails_with(&[], "line 1, column 1: the cells seem to be separated by");
        assert_eq!(job.features(&["--label", "x", "--delimiter", name]), clean);
    }
    assert_eq!(csv(&CLEAN.replace('x', "X")).features(&["--label", "x"]), clean);
    let headless = csv(CLEAN.split_once('\n').unwrap().1);
    headless.fails_with(&[], "line 1, column 1: the first line has numbers");
    assert_eq!(headless.features(&["--label", "0", "--header", "no"]), clean);
}

#[test]
fn a_doubtful_row_gives_its_place_and_cause() {
    for (row, message) in [
        ("four,a,1", "column 1: \"four\" is not a finite number"),
        ("4,a,inf", "column 3: \"inf\" is not a finite number"),
        ("4,a,\"1,5\"", "column 3: \"1,5\" is not a plain number"),
        ("4,7,1", "column 2: \"7\" is a number among cells that are not"),
        ("4,a,\"1\n5,a,2", "column 3: \"1\\n5,a,2\" spans lines"),
        ("4,a", "column 3: the first line has 3 cells, but this one has 2"),
        ("4,a,1,1", "column 4: the first line has 3 cells, but this one has 4"),
    ] {
        csv(&format!("{CLEAN}\n{row}\n")).fails_with(&[], &format!("in.csv: line 6, {message}"));
    }
    assert_eq!(csv(&format!("{CLEAN}4,7,1")).features(&["--text", "kind"]).ncols(), 6);
}

#[test]
fn likely_slips_get_a_warning() {
    let options = options::command().get_matches_from(["minibatch"]).into();
    let warnings = |text| from_csv::parse(text, &options).unwrap().warnings.concat();
    assert_eq!(warnings(PENGUINS), "");
    assert!(warnings(",x\n0,5\n").starts_with("column 1 has no name"));
    for text in ["x\nmale\nMALE\n", "x\nmale\nmale.\n", "x\nm\u{e2}le\nma\u{302}le\n"] {
        assert!(warnings(text).ends_with("look alike, but are two categories"), "{text}");
    }
}

#[test]
fn bad_arguments_and_empty_tables_are_named() {
    csv(CLEAN).fails_with(&["--batch-size", "0"], "the batch size is 0");
    csv(CLEAN).fails_with(&["--label", "z"], "--label z: there is no such column");
    csv("x,x\n1,2\n").fails_with(&["--label", "x"], "columns [0, 1] all have this name");
    csv("x\n1\n").fails_with(&["--label", "x"], "no columns of features");
    csv("x,y\n").fails_with(&[], "no rows");
    csv("\n").fails_with(&[], "the file is empty");
}

#[test]
fn npy_files_of_any_type_and_order_give_one_result() {
    let cells = array![[1u8, 5, 0], [2, 7, 1], [9, 6, 0]];
    let expected = csv("a,b,c\n1,5,0\n2,7,1\n9,6,0\n").features(&["--label", "b"]);
    let by_columns = Array2::from_shape_fn((3, 3).f(), |index| f64::from(cells[index]));
    for job in [
        Job::npy(by_columns),
        Job::npy(cells.mapv(f32::from)),
        Job::npy(cells.mapv(i64::from)),
        Job::npy(cells),
    ] {
        assert_eq!(job.features(&["--label", "1"]), expected);
    }
}

#[test]
fn a_bad_npy_file_gives_the_place_and_cause() {
    let bytes = fs::read(&Job::npy(Array2::<f32>::ones((4, 2))).input).unwrap();
    let cut = |len: usize| Job::new("in.npy", &bytes[..len]);
    cut(150).fails_with(&[], "truncated: it ends at byte 150, but 4 x 2 cells end at 160");
    cut(30).fails_with(&[], "header is truncated or damaged (the file has 30 bytes)");
    Job::npy(array![1.0, 2.0]).fails_with(&[], "the shape [2]");
    Job::npy(array![[1.0, f64::INFINITY]]).fails_with(&["--label", "0"], "[0, 1] is infinite");
}

#[test]
fn the_input_and_other_ranks_output_are_safe() {
    let job = csv(CLEAN);
    let error = |out: &Path, shard| job.run_to(out, &[], shard).unwrap_err().to_string();
    assert!(error(&job.folder.path().join(".").join("in.csv"), ALONE).ends_with("it is the input"));
    assert!(error(job.folder.path(), ALONE).ends_with("not a regular file"));
    let shared = job.folder.path().join("out.npy");
    assert!(error(&shared, Shard { rank: 1, world_size: 2 }).contains("put {rank} in --out"));
    assert_eq!(fs::read_to_string(&job.input).unwrap(), CLEAN);

    let mut unfinished = Output::create(shared, (2, 1)).unwrap();
    unfinished.append(&array![[1.0]]).unwrap();
    drop(unfinished);
    assert_eq!(fs::read_dir(&job.folder).unwrap().count(), 1);
}

#[test]
fn launchers_name_the_shard() {
    let shard = |variables: &str| {
        let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
        let variable = |name: &str| Some(pairs().find(|pair| pair.0 == name)?.1.to_owned());
        Shard::from_variables(variable).map_or_else(|error| error.to_string(), |it| it.to_string())
    };
    assert_eq!(shard(""), "rank 0 of 1");
    assert_eq!(shard("SLURM_NTASKS=4"), "rank 0 of 1");
    assert_eq!(shard("SLURM_PROCID=3 SLURM_NTASKS=4"), "rank 3 of 4");
    assert_eq!(shard("OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2"), "rank 1 of 2");
    assert_eq!(shard("SLURM_PROCID=0 SLURM_NTASKS=2 RANK=5 WORLD_SIZE=8"), "rank 5 of 8");
    assert_eq!(shard("RANK=1"), "RANK is set, but WORLD_SIZE is not");
    assert_eq!(shard("RANK=-1 WORLD_SIZE=2"), "RANK is \"-1\", not a whole number");
}
