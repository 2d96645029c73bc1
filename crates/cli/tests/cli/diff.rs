use crate::{support::*, writers::*};
use serde_json::{Value, json};

fn vectors(a: Vec<u8>, b: Vec<u8>) -> Folder {
    Folder::with("a.npy", a).and("b.npy", b)
}

fn only_row(folder: &Folder, options: &str) -> Value {
    folder.run(&format!("diff a.npy b.npy --json{options}")).rows().remove(0)
}

#[test]
fn errors_across_dtypes_and_tolerances() {
    let b: Vec<u8> = [4i16, 3, 0].iter().flat_map(|x| x.to_le_bytes()).collect();
    let folder = vectors(npy_vector(&[3.0, 4.0, 0.0]), npy("<i2", "(3,)", &b));
    let expected = json!({
        "name": "a", "status": "differs", "unequal": 2, "beyond": 2,
        "a": {"dtype": "f32", "shape": [3]}, "b": {"dtype": "i16", "shape": [3]},
        "max_abs": 1.0, "max_rel": 1.0 / 3.0, "rms": 2f64.sqrt() / 3f64.sqrt(), "cosine": 0.96,
    });
    assert_eq!(
        folder.run("diff a.npy b.npy --json").fails("1 of 1 tensors differ").rows(),
        [expected]
    );
    folder.run("diff a.npy a.npy").ok();
    folder.run("diff a.npy b.npy --atol 1").ok();
    folder.run("diff a.npy b.npy --atol 0.25 --rtol 0.25").ok();
    assert_eq!(only_row(&folder, " --rtol 0.25")["beyond"], 1);
    assert_eq!(folder.run("diff a.npy b.npy --atol nan").status, Some(2));
    folder.run("diff a.npy missing.npy").fails("missing.npy");
}

#[test]
fn names_and_shapes_across_shards() {
    let (one, two) = (f32s(&[1.0]), f32s(&[1.0, 2.0]));
    let folder = Folder::with(
        "a",
        safetensors(&[
            ("w", "F32", &[2], &two),
            ("s", "F32", &[2], &two),
            ("old\x1b", "F32", &[], &one),
        ]),
    )
    .and("b/1.safetensors", safetensors(&[("new", "F32", &[0], &[]), ("s", "F32", &[1, 2], &two)]))
    .and("b/2.safetensors", safetensors(&[("w", "BF16", &[2], &[0x80, 0x3F, 0, 0x40])]));
    let run = folder.run("diff a b --json --atol 9").fails("3 of 4 tensors differ");
    assert_eq!(column(&run.rows(), "status"), ["equal", "shape differs", "only in A", "only in B"]);
    let table = folder.run("diff a b").stdout;
    let lines: Vec<_> =
        table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[1], "w equal f32 / bf16 [2] 0 0 0 0 1.000000000");
    assert_eq!(lines[2], "s shape differs f32 [2] / [1, 2] - - - - -");
    assert!(!table.contains('\x1b'));
}

#[test]
fn values_that_are_not_finite_agree_only_with_themselves() {
    let (nan, inf) = (f32::NAN, f32::INFINITY);
    let folder =
        vectors(npy_vector(&[nan, inf, 1.0, nan, inf]), npy_vector(&[nan, inf, 3.0, 0.0, -inf]));
    let row = only_row(&folder, " --atol 1e300 --rtol 1");
    assert_eq!([&row["unequal"], &row["beyond"]], [3, 2]);
    assert_eq!([&row["max_abs"], &row["rms"]], [2.0, 2.0]);
    folder.run("diff a.npy a.npy").ok();
}

#[test]
fn extreme_values_lose_nothing() {
    let integer = |value: i64| npy("<i8", "(1,)", &value.to_le_bytes());
    assert_eq!(only_row(&vectors(integer(i64::MAX), integer(i64::MAX - 3)), "")["max_abs"], 3.0);
    for scale in [1e200f64, 1e-200] {
        let pair = |x: f64, y: f64| {
            npy("<f8", "(2,)", &[x * scale, y * scale].map(f64::to_le_bytes).concat())
        };
        let cosine = only_row(&vectors(pair(3.0, 4.0), pair(4.0, 3.0)), "")["cosine"].as_f64();
        assert!((cosine.unwrap() - 0.96).abs() < 1e-12, "{cosine:?}");
    }
}
