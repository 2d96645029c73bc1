use crate::{support::*, writers::*};

fn matrix() -> Folder {
    Folder::with("x.npy", npy("<f4", "(2, 3)", &f32s(&[1.0, 5.0, 3.0, 7.0, 0.0, 2.0])))
}

#[test]
fn prints_each_reduction_on_any_axes() {
    let folder = matrix();
    for (args, expected) in [
        ("sum", "18.0"),
        ("sum --axis 0", "[8.0, 5.0, 5.0]"),
        ("sum --axis -1", "[9.0, 9.0]"),
        ("sum --axis -1,-2 --keepdims", "[[18.0]]"),
        ("max --axis=-1 --keepdims", "[[5.0],\n [7.0]]"),
        ("min", "0.0"),
        ("prod --axis 1", "[15.0, 0.0]"),
        ("mean --axis 0", "[4.0, 2.5, 2.5]"),
        ("var --axis 0 --correction 1", "[18.0, 12.5, 0.5]"),
        ("std --axis 0", "[3.0, 2.5, 0.5]"),
        ("norm", "9.380832"),
        ("norm --ord 1 --axis 0", "[8.0, 5.0, 5.0]"),
        ("norm --ord 0", "5.0"),
        ("norm --ord inf", "7.0"),
        ("norm --ord -inf --axis 1", "[1.0, 0.0]"),
        ("argmax", "3"),
        ("argmin --axis 1", "[0, 1]"),
        ("any", "true"),
        ("all --axis 1", "[true, false]"),
        ("count_nonzero", "5"),
        ("median", "2.5"),
        ("quantile -q 0.25 --axis 1", "[2.0, 1.0]"),
        ("quantile -q 0.25,1 --method lower --axis 1", "[[1.0, 0.0],\n [5.0, 7.0]]"),
    ] {
        let printed = folder.run(&format!("reduce {args} x.npy")).ok().stdout;
        assert_eq!(printed, format!("{expected}\n"), "{args}");
    }
}

#[test]
fn only_the_nan_forms_leave_nan_out() {
    let folder = Folder::with("x.npy", npy_vector(&[4.0, f32::NAN, 1.0, 7.0]));
    for (args, expected) in [
        ("sum", "12.0"),
        ("std --correction 1", "3.0"),
        ("max", "7.0"),
        ("median", "4.0"),
        ("quantile -q 0.75", "5.5"),
    ] {
        assert_eq!(folder.run(&format!("reduce {args} x.npy")).ok().stdout, "NaN\n");
        assert_eq!(folder.run(&format!("reduce nan{args} x.npy")).ok().stdout.trim(), expected);
    }
}

#[test]
fn the_result_dtype_can_be_wider() {
    let folder = Folder::with("x.npy", npy("<V2", "(257,)", &[0x80, 0x3f].repeat(257)));
    assert_eq!(folder.run("reduce sum x.npy").ok().stdout, "256.0\n");
    assert_eq!(folder.run("reduce sum x.npy --result-dtype f32").ok().stdout, "257.0\n");
}

#[test]
fn bad_choices_name_the_remedy() {
    let pair = safetensors(&[("a", "U8", &[], &[1]), ("b", "U8", &[0], &[])]);
    let folder = matrix().and("two/1.safetensors", &pair).and("two/2.safetensors", &pair);
    folder.run("reduce sum x.npy --axis 2").fails("use -2 to 1");
    folder.run("reduce sum x.npy --axis 1,-1").fails("twice");
    folder.run("reduce sum two/1.safetensors").fails("--tensor: a, b");
    folder.run("reduce sum two/1.safetensors --tensor c").fails("there are a, b");
    folder.run("reduce max two/1.safetensors --tensor b").fails("no elements");
    folder.run("reduce sum two --tensor a").fails("2 tensors are named a");
    folder.run("reduce sum x.npy --correction 1").fails("sum takes no --correction");
    folder.run("reduce max x.npy --ord 1").fails("max takes no --ord");
    folder.run("reduce norm x.npy --ord nan").fails("ord");
    folder.run("reduce median x.npy -q 0.1").fails("median takes no --quantiles");
    folder.run("reduce quantile x.npy -q 95").fails("0 to 1");
    assert!(folder.run("reduce quantile x.npy").stderr.contains("--quantiles <Q,R>"));
    let usage = folder.run("reduce average x.npy");
    assert!(usage.status == Some(2) && usage.stderr.contains("count_nonzero"), "{usage:?}");
}

/// The header's text without its padding, and the data.
fn parts(file: &[u8]) -> (&str, &[u8]) {
    assert_eq!(&file[..8], b"\x93NUMPY\x01\x00");
    let end = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    assert_eq!((end % 64, file[end - 1]), (0, b'\n'));
    (str::from_utf8(&file[10..end]).unwrap().trim_end(), &file[end..])
}

#[test]
fn saves_what_numpy_reads() {
    let folder = matrix();
    assert_eq!(folder.run("reduce sum x.npy --axis 0 -o out.npy").ok().stdout, "");
    let header = "{'descr': '<f4', 'fortran_order': False, 'shape': (3, )}";
    assert_eq!(parts(&folder.read("out.npy")), (header, &f32s(&[8.0, 5.0, 5.0])[..]));

    for (descr, saved) in [("<V2", "bfloat16"), ("<f1", "float8_e5m2"), (">i2", "<i2")] {
        let data = &[0x40, 0x40][..if descr == "<f1" { 1 } else { 2 }];
        let folder = Folder::with("x.npy", npy(descr, "(1,)", data));
        folder.run("reduce max x.npy -o out.npy").ok();
        let header = format!("{{'descr': '{saved}', 'fortran_order': False, 'shape': ()}}");
        assert_eq!(parts(&folder.read("out.npy")), (&header[..], data));
    }
}

#[test]
fn saves_a_column_major_result() {
    let header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2, 2), }";
    let folder = Folder::with("x.npy", npy_with_header(1, header, &[1, 2, 3, 4, 5, 6, 7, 8]));
    folder.run("reduce max x.npy --axis 1 --keepdims -o out.npy").ok();
    assert_eq!(folder.run("reduce max out.npy --axis 1").ok().stdout, "[[3, 7],\n [4, 8]]\n");

    // An axis of quantiles comes first, so this result is in neither order.
    let quantiles = "reduce quantile x.npy --axis 1 -q 0,1 --method lower";
    folder.run(&format!("{quantiles} -o out.npy")).ok();
    assert_eq!(parts(&folder.read("out.npy")).1, [1, 5, 2, 6, 3, 7, 4, 8]);
}

#[test]
#[cfg(unix)]
fn a_failure_leaves_the_old_file_whole() {
    let folder = Folder::with("x.npy", npy("|u1", "(1, 9000)", &[1; 9000])).and("out.npy", "old");
    let input = folder.read("x.npy");
    let small_disk = "trap '' XFSZ; ulimit -f 4; $0 reduce sum x.npy --axis 0 -o out.npy";
    folder.shell(small_disk).fails("cannot write out.npy");
    folder.run("reduce sum x.npy --axis 5 -o out.npy").fails("axis 5");
    folder.run("reduce sum x.npy -o missing/out.npy").fails("cannot write missing/out.npy");
    folder.run("reduce sum x.npy -o ./x.npy").fails("would replace its input");
    assert_eq!((folder.read("out.npy"), folder.read("x.npy")), (b"old".to_vec(), input));
    assert_eq!(folder.shell("ls -A").ok().stdout, "out.npy\nx.npy\n");
}

#[test]
#[cfg(unix)]
fn saving_keeps_links_permissions_and_pipes() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt};
    let folder = matrix().and("real.npy", "old");
    let script = "umask 022; chmod 640 real.npy; ln -s real.npy link.npy; mkfifo pipe
        cat pipe > piped.npy &
        for out in link.npy new.npy pipe; do $0 reduce sum x.npy -o $out; done; wait";
    folder.shell(script).ok();
    let metadata = |name| folder.path(name).symlink_metadata().unwrap();
    assert!(metadata("link.npy").is_symlink() && metadata("pipe").file_type().is_fifo());
    for (name, mode) in [("real.npy", 0o640), ("new.npy", 0o644), ("piped.npy", 0o644)] {
        assert_eq!(metadata(name).permissions().mode() & 0o777, mode);
        assert_eq!(parts(&folder.read(name)).1, f32s(&[18.0]));
    }
}
