//! The example from its arguments to its output file.

use std::{fs, path::Path, path::PathBuf};

use ndarray::{Array1, Array2, Axis, ShapeBuilder, array};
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
        let files = || fs::read_dir(&self.folder).unwrap().count();
        let before = files();
        let outcome = self.run_to(&self.folder.path().join("out.npy"), arguments, ALONE);
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
        assert_eq!(files(), before, "something was left behind");
    }
}

fn csv(text: &str) -> Job {
    Job::new("in.csv", text)
}

fn warnings(text: &str, arguments: &[&str]) -> String {
    let options = options::command().get_matches_from(["minibatch"].iter().chain(arguments));
    from_csv::parse(text, &options.into(), None).unwrap().warnings.concat()
}

/// A path outside every job's folder.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }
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
        for title in ["", "Sales, by kind\n\n", "Sales,,\n,,\n", "# One\n\n# Two\n"] {
            let job = csv(&format!("{title}{CLEAN}").replace(',', separator));
            assert_eq!(job.features(&["--label", "x"]), clean, "{title:?}");
            assert_eq!(job.features(&["--label", "x", "--delimiter", name]), clean, "{title:?}");
        }
    }
    assert_eq!(csv(&format!("a,b,c\n\n{CLEAN}")).features(&["--label", "x", "--skip", "2"]), clean);
    csv(&format!("a,b,c\n\n{CLEAN}")).fails_with(&[], "if this line has the names, pass --skip 2");
    assert_eq!(csv("Sales,\nx,y\n1,2\n3,6\n").features(&["--label", "x"]), array![[-1.0], [1.0]]);
    let bars = csv(&CLEAN.replace(',', "|"));
    bars.fails_with(&[], "line 1, column 1: the cells seem to be separated by '|'");
    assert_eq!(bars.features(&["--label", "x", "--delimiter", "|"]), clean);
    assert_eq!(csv(&CLEAN.replace('x', "#")).features(&["--label", "#"]), clean);
    let wide =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(Job::new("in.txt", wide).features(&["--label", "x"]), clean);
    let commas = csv("x;kind;y\n1;b;NA\n2;a;4,0\n3;NA;8,0\n");
    commas.fails_with(&[], "pass --decimal-comma");
    assert_eq!(commas.features(&["--label", "x", "--decimal-comma"]), clean);
    csv("x;y\n1,5;2\n1.000;3\n").fails_with(&["--decimal-comma"], "line 3, column 1: \"1.000\"");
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
    let warnings = |text| warnings(text, &[]);
    assert_eq!(warnings(PENGUINS), "");
    assert!(warnings(",x\n0,5\n").starts_with("column 1 has no name"));
    for text in ["x\nmale\nMALE\n", "x\nmale\nmale.\n", "x\nm\u{e2}le\nma\u{302}le\n"] {
        assert!(warnings(text).ends_with("look alike, but are two categories"), "{text}");
    }
}

#[test]
fn empty_lines_are_named_or_kept() {
    for (text, skipped) in [
        ("a,b\n1,1\n,\n3,5\n", "line 3,"),
        ("a,b\r\n1,1\r\n\r\n3,5\r\n\r\n", "line 3,"),
        ("a\n1\n\n3\n", "line 3,"),
        ("a\n1\n\"\"\n3\n", "line 3,"),
    ] {
        let warning = warnings(text, &[]);
        assert!(warning.contains(skipped) && warning.contains("--keep-empty-rows"), "{text:?}");
        assert_eq!(csv(text).features(&[]).column(0), array![-1.0, 1.0]);
        let kept = csv(text).features(&["--keep-empty-rows"]);
        assert_eq!((kept.nrows(), kept.row(1).sum()), (3, 0.0), "{text:?}");
    }
    let many = warnings(&format!("a,b\n1,1\n{}", ",\n".repeat(30)), &[]);
    assert!(many.starts_with("skipped 30 lines that have no value, first 3, 4,"), "{many}");
}

#[test]
fn a_word_among_numbers_may_mark_a_gap() {
    let ages = String::from_iter((20..40).map(|age| format!("{age},1\n")));
    let clean = csv(&format!("age,b\n{ages}NA,2\n")).features(&[]);
    for word in ["?", "None", "-"] {
        let job = csv(&format!("age,b\n{ages}{word},2\n"));
        job.fails_with(&[], &format!("pass --na {word:?}; to leave it out"));
        assert_eq!(job.features(&["--na", word]), clean);
    }
    assert_eq!(csv(&format!("age,b\n{ages}-999.0,2\n")).features(&["--na", "-999"]), clean);
    csv("age,b\n?,1\n?,1\n30,2\n").fails_with(&[], "pass --na \"?\"");
}

#[test]
fn ids_get_a_warning_and_can_be_dropped() {
    let rows =
        |id: fn(usize) -> String| String::from_iter((0..60).map(|it| format!("{}{it}\n", id(it))));
    let text = format!("id,x\n{}", rows(|row| format!("u{row},")));
    assert!(warnings(&text, &[]).ends_with("if they are ids or free text, pass --drop \"id\""));
    assert_eq!(warnings(&text, &["--drop", "id"]) + &warnings(&text, &["--label", "id"]), "");
    let clean = csv(&format!("x\n{}", rows(|_| String::new()))).features(&[]);
    assert_eq!(csv(&text).features(&["--drop", "id"]), clean);
    assert_eq!(csv("day,x\n1/2/20,1\n?,3\n").features(&["--drop", "0"]), array![[-1.0], [1.0]]);
}

#[test]
fn another_format_gets_the_list_of_those_that_are_read() {
    for bytes in
        [&b"PAR1\x15\x04\x15\x00"[..], b"PK\x03\x04\x2d\x00", b"\x1f\x8b\x08", b"x\ncaf\xe9\n"]
    {
        Job::new("in.dat", bytes).fails_with(&[], FORMATS);
    }
}

#[test]
fn labels_come_in_the_order_of_the_features() {
    let (scratch, order) = (Scratch::new(), Plan::new(0..344, 7).unwrap().shuffle(9));
    let (job, y) = (csv(PENGUINS), scratch.path("y{rank}.npy"));
    let arguments = ["--label", "species", "--shuffle", "9", "--epochs", "2", "--labels-out", &y];
    job.shard(&arguments, Shard { rank: 1, world_size: 3 });
    let species = Vec::from_iter(PENGUINS.lines().skip(1).map(|line| &line[..1]));
    let expected = order.epoch(0).flat_map(|it| it.rows).skip(1).step_by(3);
    let expected = expected.map(|row| "ACG".find(species[row]).unwrap() as i64);
    assert_eq!(
        read_npy::<_, Array1<i64>>(scratch.path("y1.npy")).unwrap(),
        Array1::from_iter(expected)
    );

    let y = scratch.path("y.npy");
    let write = |text, label| csv(text).features(&["--label", label, "--labels-out", &y]);
    for (label, expected) in [("x", array![1, 2, 3]), ("kind", array![1, 0, -1])] {
        write(CLEAN, label);
        assert_eq!(read_npy::<_, Array1<i64>>(&y).unwrap(), expected);
    }
    write("x,price\n1,0.1\n2,7\n", "price");
    assert_eq!(read_npy::<_, Array1<f64>>(&y).unwrap(), array![0.1, 7.0]);
    job.fails_with(&["--labels-out", &y], "name it with --label");
}

const TRAINING: &str = "id,size,colour,kind\nu,1,red,b\nv,?,blue,a\nw,3,red,c\n";
const FIT: &str = include_str!("fit-1.json");

#[test]
fn a_fit_of_version_1_is_written() {
    let (scratch, job) = (Scratch::new(), csv(TRAINING));
    let fit = scratch.path("fit.json");
    let fitted =
        job.features(&["--label", "kind", "--drop", "id", "--na", "?", "--save-fit", &fit]);
    let parsed = |text: &str| text.parse::<serde_json::Value>().unwrap();
    assert_eq!(parsed(&fs::read_to_string(&fit).unwrap()), parsed(FIT));
    assert_eq!(job.features(&["--load-fit", &fit]), fitted);
    csv("x,x\n1,2\n").fails_with(&["--save-fit", &fit], "a fit needs distinct names");
}

#[test]
fn a_loaded_fit_matches_columns_by_name() {
    let scratch = Scratch::new();
    let (fit, y) = (scratch.path("fit.json"), scratch.path("y.npy"));
    fs::write(&fit, FIT).unwrap();
    let (load, with_labels) = (["--load-fit", &fit], ["--load-fit", &fit, "--labels-out", &y]);
    let expected = array![[1.5_f32.sqrt(), 0.0, 1.0], [0.0, 0.0, 1.0]];
    assert_eq!(
        csv("kind,Colour,extra,size\nc,red,1,3\nb,red,z,?\n").features(&with_labels),
        expected
    );
    assert_eq!(read_npy::<_, Array1<i64>>(&y).unwrap(), array![2, 1]);
    let unlabelled = csv("size,colour\n3,red\n2,red\n");
    assert_eq!(unlabelled.features(&load), expected);
    unlabelled.fails_with(&with_labels, "needs a column of labels");

    for (text, message) in [
        ("size,kind\n1,a\n", "the fit has a column \"colour\", but the file has none"),
        ("size,colour,colour\n1,red,red\n", "columns [1, 2] are all named \"colour\""),
        ("size,colour,kind\nbig,red,a\n", "line 2, column 1: \"big\" is not a finite number"),
        ("size,colour,kind\n1,red,z\n", "line 2, column 3: \"z\" is no class of the fit"),
        ("size,colour,kind\n1,,a\n", "line 2, column 2: \"\" is no category of the fit"),
    ] {
        let load = if text.contains("kind") { &with_labels[..] } else { &load };
        csv(text).fails_with(load, message);
    }
    let unseen = csv("size,colour\n2,green\n2,blue\n");
    unseen.fails_with(&load, "\"green\" is no category of the fit; pass --ignore-unknown");
    let ignoring = unseen.features(&["--load-fit", &fit, "--ignore-unknown"]);
    assert_eq!(ignoring, array![[0.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);

    for (from, to, message) in [
        ("\"version\": 1", "\"version\": 2", "it has version 2"),
        ("\"blue\", ", "", "do not suit its preprocessor"),
        ("\"blue\"", "\"tan\"", "do not suit its preprocessor"),
        ("{", "", "cannot load the fit"),
    ] {
        fs::write(&fit, FIT.replacen(from, to, 1)).unwrap();
        unseen.fails_with(&load, message);
    }
}

#[test]
fn a_fit_of_a_npy_file_keeps_its_categories() {
    let scratch = Scratch::new();
    let fit = scratch.path("fit.json");
    Job::npy(array![[10, 1], [9, 3]]).features(&["--text", "0", "--save-fit", &fit]);
    assert_eq!(Job::npy(array![[10, 4]]).features(&["--load-fit", &fit]), array![[0.0, 1.0, 2.0]]);
    Job::npy(array![[8, 4]])
        .fails_with(&["--load-fit", &fit], "the cell [0, 0], 8, is no category");
}

#[test]
fn integers_that_round_are_not_taken_for_classes() {
    let (scratch, large) = (Scratch::new(), 1_i64 << 53);
    let (job, y) = (csv(&format!("x,y\n1,{}\n2,{large}\n", large + 1)), scratch.path("y.npy"));
    job.features(&["--label", "y", "--labels-out", &y]);
    assert_eq!(read_npy::<_, Array1<f64>>(&y).unwrap(), array![large as f64, large as f64]);
    job.features(&["--label", "y", "--labels-out", &y, "--text", "y"]);
    assert_eq!(read_npy::<_, Array1<i64>>(&y).unwrap(), array![1, 0]);
    Job::npy(array![[large], [large + 1]]).fails_with(&["--text", "0"], "categories of 2^53");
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

    let also = |option, path: &Path| {
        let arguments = ["--label", "x", option, path.to_str().unwrap()];
        job.run_to(&shared, &arguments, ALONE).unwrap_err().to_string()
    };
    for option in ["--labels-out", "--save-fit"] {
        assert!(also(option, &job.input).ends_with("it is the input"));
        assert!(also(option, &job.folder.path().join("./out.npy")).ends_with("names it too"));
    }

    let mut unfinished = Output::npy::<f32>(shared, &[2, 1], "float32").unwrap();
    unfinished.append(&[1.0_f32]).unwrap();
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
    // A batch script, and a step of `srun` in it.
    assert_eq!(shard("SLURM_PROCID=0 SLURM_NTASKS=4"), "rank 0 of 1");
    assert_eq!(shard("SLURM_PROCID=1 SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=2"), "rank 1 of 2");
    assert_eq!(shard("OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2"), "rank 1 of 2");
    assert_eq!(shard("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 RANK=5 WORLD_SIZE=8"), "rank 5 of 8");
    assert_eq!(shard("RANK=1"), "RANK is set, but WORLD_SIZE is not");
    assert_eq!(shard("RANK=-1 WORLD_SIZE=2"), "RANK is \"-1\", not a whole number");
}
