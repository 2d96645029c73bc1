use crate::{support::*, writers::*};
use serde_json::json;

#[test]
fn json_has_exactly_the_documented_fields() {
    let values = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, -0.0, 2.0, 2.0];
    let expected = json!({
        "file": "x.npy", "name": "x", "dtype": "f32", "shape": [7], "count": 7, "nan": 1, "inf": 2,
        "zeros": 2, "min": -0.0, "max": 2.0, "mean": 1.0, "std": 1.0, "norm": 8f64.sqrt(),
    });
    assert_eq!(Folder::with("x.npy", npy_vector(&values)).stats("x.npy"), [expected]);
}

#[test]
fn integer_extremes_keep_every_digit() {
    let bytes = [(i64::MIN + 1).to_le_bytes(), (-1i64).to_le_bytes()].concat();
    let file = safetensors(&[("i", "I64", &[2], &bytes), ("u", "U64", &[2], &bytes)]);
    let rows = Folder::with("m", file).stats("m");
    assert_eq!((&rows[0]["min"], &rows[1]["max"]), (&json!(i64::MIN + 1), &json!(u64::MAX)));
}

#[test]
fn the_table_is_aligned_and_rounded() {
    let (weight, nan) = (f32s(&[1e-7, 3.0, 1e9]), f32s(&[f32::NAN]));
    let file = safetensors(&[("weight", "F32", &[1, 3], &weight), ("n", "F32", &[], &nan)]);
    let table = Folder::with("m", file).run("stats m").ok().stdout;
    let lines: Vec<_> = table.lines().collect();
    assert_eq!(
        lines[..3],
        [
            "m",
            "name    dtype  shape   count  nan  inf  zeros  min   max  mean       std        norm",
            "weight  f32    [1, 3]  3      0    0    0      1e-7  1e9  3.33333e8  4.71405e8  1e9",
        ]
    );
    assert!(lines[3].starts_with("n       f32    []      1      1    0    0      -     -    -  "));
}

#[test]
fn histograms_count_the_finite_values() {
    let values = [&[0.0; 16][..], &[1.0; 8], &[4.0, f32::NAN, f32::INFINITY]].concat();
    let file = safetensors(&[
        ("x", "F32", &[27], &f32s(&values)),
        ("mask", "BOOL", &[3], &[0, 1, 1]),
        ("z", "C64", &[], &f32s(&[1.0, 2.0])),
        ("empty", "I8", &[0], &[]),
    ]);
    let folder = Folder::with("m", file);
    let rows = folder.stats("--histogram=4 m");
    let expected = json!({"edges": [0.0, 1.0, 2.0, 3.0, 4.0], "counts": [16, 8, 0, 1]});
    assert_eq!(rows[0]["histogram"], expected);
    assert_eq!(rows[1]["histogram"]["counts"], json!([1, 0, 0, 2]));
    assert!(rows[2..].iter().all(|row| row.get("histogram") == Some(&json!(null))));
    assert_eq!(folder.stats("--histogram m")[0]["histogram"]["edges"][24], 4.0);

    let table = folder.run("stats --histogram=4 m").ok().stdout;
    assert!(
        table.contains("min  histogram  max") && table.contains("0    █▄ ▁       4 "),
        "{table}"
    );
    assert_eq!(folder.run("stats --histogram=0 m").status, Some(2));
}

#[test]
fn the_sample_shows_its_diverged_tensor() {
    let mut command = Folder::new().command("stats --json samples");
    let rows =
        Run::of(command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))).ok().rows();
    let diverged: Vec<_> = rows.iter().filter(|row| row["nan"] != 0).cloned().collect();
    assert_eq!((rows.len(), column(&diverged, "name")), (8, vec!["attention.grad"]));
}

#[test]
fn a_bad_file_hides_no_other() {
    let folder = Folder::with("x.npy", npy_vector(&[1.0]));
    let run = folder.run("stats --json missing.npy x.npy").fails("missing.npy: ");
    assert_eq!(column(&run.rows(), "name"), ["x"]);
    assert_eq!(folder.run("stats --json missing.npy").fails("missing.npy").stdout, "[]\n");
}

#[test]
fn look_alike_files_are_named() {
    assert_refused("", "empty");
    assert_refused("version https://git-lfs.github.com/spec/v1\n", "git lfs pull");
    assert_refused("GGUF\x03\0\0\0\0\0\0\0", "GGUF");
    assert_refused("<!DOCTYPE html><html>", "not a .safetensors, .npy or .npz file");
}

#[test]
#[cfg(unix)]
fn names_cannot_drive_the_terminal() {
    let name = "a\x1b[2J\n\t\x7f\u{9b}\u{202e}é";
    let file = safetensors(&[(name, "U8", &[], &[1]), ("b\x1b\n", "F4", &[2], &[0])]);
    let folder = Folder::with("m\x1b\n.safetensors", file);
    let [table, json, reduce] =
        ["stats .", "stats --json .", "reduce sum ."].map(|a| folder.run(a));
    assert_eq!(json.rows()[0]["name"], name);
    assert!(table.stdout.contains(r"a\u{1b}[2J\n\t\u{7f}\u{9b}\u{202e}é"), "{table:?}");
    for (run, lines) in [(table, 3), (json, 3), (reduce, 0)] {
        let run = run.fails(r"b\u{1b}\n");
        assert_eq!(run.stdout.lines().count(), lines);
        let text = run.stdout + &run.stderr;
        assert!(!text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'));
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let folder = Folder::with("x.npy", npy_vector(&[1.0]))
        .and("many.npy", npy_vector(&[1.0]).repeat(20_000));
    for args in ["stats many.npy", "stats --json many.npy", "reduce sum x.npy", "info", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Run::of(folder.command(args).stdout(writer)).ok();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_output_or_piped_input_is_an_error() {
    let folder = Folder::with("x.npy", npy_vector(&[1.0]));
    folder.shell("$0 stats x.npy > /dev/full").fails("cannot write to standard output");
    folder.shell("mkfifo pipe; $0 stats pipe").fails("save the data to a file");
}

#[test]
fn info_follows_the_environment() {
    let folder = Folder::new();
    let settings = [("AXISWISE_NUM_THREADS", "3"), ("AXISWISE_ISA", "baseline")];
    let info = Run::of(folder.command("info").envs(settings)).ok().stdout;
    assert!(
        info.contains("instruction set: baseline\n") && info.contains("threads: 3\n"),
        "{info}"
    );
    Run::of(folder.command("stats .").env("AXISWISE_ISA", "fast")).fails("AXISWISE_ISA");
}
