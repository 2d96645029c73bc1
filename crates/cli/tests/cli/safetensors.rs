use crate::{support::*, writers::*};

#[test]
fn every_real_dtype_unaligned() {
    for (dtype, _, name, bytes) in every_real_dtype() {
        let file = safetensors(&[("flag", "BOOL", &[], &[1]), ("x", name, &[3, 1], &bytes)]);
        let rows = Folder::with("m.SafeTensors", file).stats(".");
        assert_eq!(column(&rows, "dtype"), ["bool", dtype]);
        assert_describes(&rows[1], &VALUES);
    }
}

#[test]
fn an_unsupported_dtype_hides_no_other() {
    for dtype in ["F8_E8M0", "F8_E4M3FNUZ", "F4", "FUTURE"] {
        let tensors = [("odd", dtype, &[2][..], &[0][..]), ("good", "U8", &[1], &[7])];
        let folder = Folder::with("m", safetensors(&tensors));
        let run = folder.run("stats --json m").fails(&format!("odd: unsupported dtype {dtype}"));
        assert_eq!(column(&run.rows(), "name"), ["good"]);
        assert_eq!(folder.run("reduce sum m --tensor good").ok().stdout, "7\n");
    }
}

#[test]
fn a_header_length_that_spells_another_signature() {
    let header = r#"{"x":{"dtype":"U8","shape":[],"data_offsets":[0,1]}}"#;
    for signature in [*b"\x80\x02", *b"PK"] {
        let length = u16::from_le_bytes(signature).into();
        let file = safetensors_with_header(&format!("{header:0$}", length), &[5]);
        assert_describes(&Folder::with("m", file).stats("m")[0], &[5.0]);
    }
}

#[test]
fn every_truncation_is_refused() {
    let file = safetensors(&[("x", "F32", &[2], &f32s(&[1.0, 2.0]))]);
    (1..file.len()).for_each(|length| assert_refused(&file[..length], "truncated"));
}

#[test]
fn lying_headers_are_refused() {
    let record = |name: &str, count: u64, start: u64, end: u64| {
        format!(r#""{name}":{{"dtype":"U8","shape":[{count}],"data_offsets":[{start},{end}]}}"#)
    };
    let petabyte = 10u64.pow(15);
    for (records, cause) in [
        (vec![record("a", petabyte, 0, petabyte)], "needs 1000000000000000 bytes"),
        (vec![record("a", petabyte, 0, 4)], "data_offsets give 4"),
        (vec![record("a", 4, 4, 0)], "backwards"),
        (vec![record("a", 3, 0, 3), record("b", 2, 2, 4)], "overlap"),
        (vec![record("a", 2, 0, 2)], "bytes 2 to 4 of the data belong to no tensor"),
        (vec![record("a", 2, 0, 2), record("\\u0061", 2, 2, 4)], "a is there twice"),
        (vec![record(&"n".repeat(70_000), 4, 0, 4)], "over the limit"),
        (vec![r#""a":{"dtype":"U8"}"#.to_owned()], "missing field `shape`"),
        (vec![r#""a":"#.to_owned()], "not valid JSON"),
    ] {
        assert_refused(
            safetensors_with_header(&format!("{{{}}}", records.join(",")), &[0; 4]),
            cause,
        );
    }
    assert_refused([&u64::MAX.to_le_bytes()[..], b"{\"a\":1}"].concat(), "the header needs");
}

#[test]
#[cfg(target_os = "linux")]
fn a_header_larger_than_the_heap() {
    let records: String = (0..300_000)
        .map(|i| format!(r#","{i}":{{"dtype":"U8","shape":[],"data_offsets":[{i},{}]}}"#, i + 1))
        .collect();
    let header = format!(r#"{{"__metadata__":{{"a":"\n{}"}}{records}}}"#, "x".repeat(70_000_000));
    let folder = Folder::with("m", safetensors_with_header(&header, &[3; 300_000]));
    let run = folder.shell("ulimit -d 65536; $0 stats m | tail -n 1").ok();
    assert!(run.stdout.starts_with("299999  u8  []  1"), "{run:?}");
}
