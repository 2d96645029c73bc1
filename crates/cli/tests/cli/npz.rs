use crate::{support::*, writers::*};

#[test]
fn stored_deflated_and_empty_archives() {
    let (array, empty) = (npy_vector(&[1.0, 2.0, 6.0]), npy_vector(&[]));
    let members = [
        Member::stored("a.npy", &array),
        Member::stored("layer/", &[]),
        Member::deflated("layer/é.npy", &array),
        Member::deflated("empty.npy", &empty),
    ];
    let folder = Folder::with("x.Npz", zip(&members)).and("none.npz", zip(&[]));
    let rows = folder.stats(".");
    assert_eq!(column(&rows, "name"), ["a", "layer/é", "empty"]);
    rows[..2].iter().for_each(|row| assert_describes(row, &VALUES));
    assert_eq!(rows[2]["count"], 0);
    folder.run("reduce sum none.npz").fails("no tensors");
}

#[test]
fn a_bad_member_hides_no_other() {
    let good = || Member::deflated("good.npy", &npy_vector(&[4.0]));
    let one = npy_vector(&[1.0]);
    for (bad, cause) in [
        (Member::stored("bad.npy", &npy("|O", "()", b"\x80\x04.")), "x.npz: bad: pickled"),
        (Member::deflated("bad.npy", &npy("<M8[D]", "()", &[0; 8])), "unsupported dtype"),
        (Member::stored("notes.txt", b"some words"), "not a .npy array"),
        (Member { crc: 1, ..Member::stored("bad.npy", &one) }, "checksum"),
        (Member { crc: 1, ..Member::deflated("bad.npy", &one) }, "checksum"),
        (Member { method: 12, ..Member::stored("bad.npy", &one) }, "compression method"),
    ] {
        let folder = Folder::with("x.npz", zip(&[bad, good()]));
        assert_eq!(column(&folder.run("stats --json x.npz").fails(cause).rows(), "name"), ["good"]);
        assert_eq!(folder.run("reduce max x.npz --tensor good").ok().stdout, "4.0\n");
    }
}

#[test]
fn lies_about_size_are_refused() {
    let claiming = |claimed: u32, actual: usize| {
        let array = npy("|u1", &format!("({claimed},)"), &vec![0; actual]);
        zip(&[Member { size: 128 + claimed, ..Member::deflated("x.npy", &array) }])
    };
    assert_refused(claiming(10, 4 << 20), "inflates past the 10 bytes");
    assert_refused(claiming(1000, 10), "ends after 10 of 1000 bytes");
    assert_refused(claiming(4_000_000_000, 10), "cannot hold");
    let petabyte = npy("|u1", "(1000000000000000,)", &[0; 10]);
    for member in [Member::stored, Member::deflated] {
        assert_refused(zip(&[member("x.npy", &petabyte)]), "describes 1000000000000000 bytes");
    }
}

#[test]
fn truncated_archives_and_pickles_are_refused() {
    let archive = zip(&[Member::deflated("x.npy", &npy_vector(&[1.0]))]);
    for length in [4, 40, archive.len() - 30, archive.len() - 1] {
        assert_refused(&archive[..length], "truncated");
    }
    assert_refused(zip(&[Member::stored("model/data.pkl", b"\x80\x02.")]), "save_file(torch.load(");
    assert_refused(b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.", "pickle");
}

/// Linux counts the heap against `ulimit -d`, and leaves out mapped files.
#[test]
#[cfg(target_os = "linux")]
fn a_member_larger_than_the_heap_goes_through_a_temporary_file() {
    let mut data = vec![1; 80 << 20];
    data[(80 << 20) - 1] = 9;
    let array = npy("|u1", &format!("({},)", data.len()), &data);
    let folder = Folder::with("x.npz", zip(&[Member::deflated("x.npy", &array)]));
    let run = folder.shell("ulimit -d 65536; TMPDIR=. $0 reduce sum x.npz && ls -A").ok();
    assert_eq!(run.stdout, format!("{}\nx.npz\n", data.len() + 8));
    folder.shell("TMPDIR=missing $0 stats x.npz").fails("TMPDIR");
}
