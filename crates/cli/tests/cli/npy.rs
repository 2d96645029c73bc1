use crate::{support::*, writers::*};
use serde_json::json;

#[test]
fn every_real_dtype_in_both_byte_orders() {
    for (dtype, code, _, little) in every_real_dtype() {
        let elements = little.chunks(little.len() / 3);
        let big: Vec<u8> = elements.flat_map(|element| element.iter().rev()).copied().collect();
        let folder = Folder::with("little.npy", npy(&format!("<{code}"), "(3,)", &little))
            .and("big.NPY", npy(&format!(">{code}"), "(3,)", &big));
        let rows = folder.stats("little.npy big.NPY");
        assert_eq!(column(&rows, "dtype"), [dtype; 2]);
        assert_eq!(column(&rows, "name"), ["little", "big"]);
        rows.iter().for_each(|row| assert_describes(row, &VALUES));
    }
}

#[test]
fn bool_and_complex() {
    let big: Vec<u8> = [3.0f64, -4.0].iter().flat_map(|part| part.to_be_bytes()).collect();
    let folder = Folder::with("a.npy", npy("|b1", "(4,)", &[0, 1, 1, 7]))
        .and("b.npy", npy("<c8", "(1,)", &f32s(&[3.0, -4.0])))
        .and("c.npy", npy(">c16", "(1,)", &big));
    let rows = folder.stats(".");
    assert_eq!(column(&rows, "dtype"), ["bool", "complex64", "complex128"]);
    assert_describes(&rows[0], &[0.0, 1.0, 1.0, 1.0]);
    for row in &rows[1..] {
        assert_eq!(json!([row["min"], row["mean"], row["norm"]]), json!([null, [3.0, -4.0], 5.0]));
    }
}

#[test]
fn every_version_spelling_and_alignment() {
    let headers = [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }",
        r#"{"shape":(1,3,),"fortran_order":False,"descr":"<f4"}"#,
        "{'descr': '<f4', 'fortran_order': False, 'shape': (1L, 3L)}",
    ];
    for (version, header) in (1..).zip(headers) {
        for padding in 0..4 {
            let header = format!("{header}{}\n", " ".repeat(padding));
            let file = npy_with_header(version, &header, &f32s(&[1.0, 2.0, 6.0]));
            let rows = Folder::with("x", file).stats("x");
            assert_eq!(rows[0]["shape"], json!([1, 3]));
            assert_describes(&rows[0], &VALUES);
        }
    }
}

#[test]
fn fortran_order() {
    let header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }";
    let folder = Folder::with("x.npy", npy_with_header(1, header, &[1, 2, 3, 4, 5, 6]));
    assert_eq!(folder.run("reduce sum x.npy --axis 1").ok().stdout, "[9, 12]\n");
}

#[test]
fn zero_dimensional_and_empty() {
    let folder = Folder::with("a.npy", npy("<f4", "()", &f32s(&[2.5])))
        .and("b.npy", npy("<f4", "(3, 0)", &[]));
    let rows = folder.stats("a.npy b.npy");
    assert_eq!(json!([rows[0]["shape"], rows[0]["count"]]), json!([[], 1]));
    assert_describes(&rows[0], &[2.5]);
    let fields = ["shape", "count", "min", "max", "mean", "std"].map(|field| &rows[1][field]);
    assert_eq!(json!(fields), json!([[3, 0], 0, null, null, null, null]));
}

#[test]
fn arrays_saved_one_after_another() {
    let rows = Folder::with("x.npy", [npy_vector(&[1.0]), npy_vector(&[7.0])].concat()).stats(".");
    assert_eq!(column(&rows, "name"), ["x", "x#2"]);
    assert_describes(&rows[1], &[7.0]);
}

#[test]
fn raw_bytes_need_a_dtype_of_their_size() {
    let folder = Folder::with("one.npy", npy("<V1", "(3,)", &[0x38, 0x40, 0x4c]))
        .and("two.npy", npy("|V2", "()", &[0x80, 0x3f]))
        .and("plain.npy", npy_vector(&[1.0]));
    folder.run("stats one.npy").fails("--dtype f8e4m3");
    folder.run("stats two.npy").fails("--dtype bf16");
    folder.run("stats one.npy --dtype bf16").fails("does not fit 1-byte elements");
    assert_describes(&folder.stats("two.npy --dtype bfloat16")[0], &[1.0]);
    let rows = folder.stats("one.npy plain.npy --dtype f8e4m3");
    assert_eq!(column(&rows, "dtype"), ["f8e4m3", "f32"]);
    assert_describes(&rows[0], &VALUES);

    let unused = folder.run("reduce sum plain.npy --dtype i32");
    assert_eq!((unused.status, unused.stdout.as_str()), (Some(0), "1.0\n"));
    assert!(unused.stderr.starts_with("warning: --dtype i32 was not used"), "{unused:?}");
}

#[test]
fn every_truncation_is_refused() {
    let file = npy_vector(&[1.0, 2.0]);
    (1..file.len()).for_each(|length| assert_refused(&file[..length], "truncated"));
}

#[test]
fn lying_and_unsupported_headers_are_refused() {
    assert_refused(npy("<f4", "(250000000000000,)", &[0; 4]), "needs 1000000000000000 bytes");
    assert_refused(npy("<f4", "(4294967296, 4294967296)", &[]), "too large");
    assert_refused(npy("<f4", "(1,)", &[0; 8]), "describes 4 bytes of data and 8 are there");
    assert_refused(npy("<f4", "(-1,)", &[]), "shape");
    assert_refused(npy("<f4", &format!("({})", "1,".repeat(65)), &[0; 4]), "at most 64");
    assert_refused(npy("|O", "()", b"\x80\x04."), "pickled");
    assert_refused(npy("<U3", "(1,)", &[0; 12]), "unsupported dtype '<U3'");
    assert_refused(npy("<f16", "(1,)", &[0; 16]), "unsupported dtype '<f16'");
    assert_refused(npy_with_header(3, "{'descr': [('é', '<f4')], }", &[]), "structured");
    assert_refused(npy_with_header(1, "{'descr': '<f4', 'shape': ()}", &[0; 4]), "fortran_order");
    assert_refused(npy_with_header(4, "{}", &[]), "version 4.0");
    assert_refused(b"\x93NUMPY\x02\0\xff\xff\xff\xff{", "over the limit");
}
