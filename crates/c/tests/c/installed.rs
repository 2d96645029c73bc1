//! An installation of the libraries, and ways to build against it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

pub const CRATE: &str = env!("CARGO_MANIFEST_DIR");
pub const SCRATCH: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/c");

/// Cargo leaves the libraries beside the test. They are installed, and then moved.
pub static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let scratch = Path::new(SCRATCH);
    if scratch.exists() {
        fs::remove_dir_all(scratch).unwrap();
    }
    let (first, test) = (scratch.join("first"), env::current_exe().unwrap());
    run(Command::new(format!("{CRATE}/install.sh")).arg(&first).arg(test.parent().unwrap()));
    fs::rename(first, scratch.join("prefix")).unwrap();
    scratch.join("prefix")
});

/// Asserts success, and gives standard output and standard error.
#[track_caller]
pub fn run(command: &mut Command) -> [String; 2] {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    [stdout, stderr]
}

/// A command that finds the installed shared libraries, not those on Cargo's search path.
pub fn program(path: impl AsRef<Path>) -> Command {
    let mut command = Command::new(path.as_ref());
    command.env("LD_LIBRARY_PATH", PREFIX.join("lib"));
    command
}

#[test]
#[ignore = "needs pkg-config"]
fn the_examples_build_with_pkg_config() {
    for (package, example, expected) in
        [("axiswise", "column_means", "3 4.5 6\n"), ("axiswise-hodu", "hodu_sum", "6 21\n")]
    {
        let script = format!("cc \"$0\" $(pkg-config --cflags --libs {package}) -o {example}");
        let mut build = Command::new("sh");
        build.args(["-c", &script, &format!("{CRATE}/examples/{example}.c")]).current_dir(SCRATCH);
        run(build.env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig")));
        assert_eq!(run(&mut program(format!("{SCRATCH}/{example}")))[0], expected);
    }
}

#[test]
#[ignore = "needs CMake"]
fn the_examples_build_with_cmake() {
    let (examples, build) = (format!("{CRATE}/examples"), format!("{SCRATCH}/cmake"));
    run(Command::new("cmake")
        .args(["-S", &examples, "-B", &build])
        .env("CMAKE_PREFIX_PATH", &*PREFIX));
    run(Command::new("cmake").args(["--build", &build]));
    for (example, expected) in [("column_means", "3 4.5 6\n"), ("hodu_sum", "6 21\n")] {
        let mut example = Command::new(format!("{build}/{example}"));
        assert_eq!(run(example.env_remove("LD_LIBRARY_PATH"))[0], expected);
    }
}
