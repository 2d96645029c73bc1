//! The programs in `tests/programs`.

use crate::installed::{CRATE, PREFIX, SCRATCH, program, run};
use std::{process::Command, thread};

const WARNINGS: [&str; 5] = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"];

#[derive(Clone, Copy, Debug)]
enum Build {
    /// As C99, with the shared library.
    C,
    /// As C++11, with the static one.
    Cpp,
}

/// The executable's path. Tests that run at once give different labels.
fn build(source: &str, build: Build, label: &str) -> String {
    let library = if source.starts_with("hodu") { "axiswise_hodu" } else { "axiswise_c" };
    let (compiler, language, library) = match build {
        Build::C => ("cc", ["-xc", "-std=c99"], format!("-l{library}")),
        Build::Cpp => ("c++", ["-xc++", "-std=c++11"], format!("-l:lib{library}.a")),
    };
    let executable = format!("{SCRATCH}/{source}-{build:?}-{label}");
    let mut command = Command::new(compiler);
    command.current_dir(&*PREFIX).args(language).args(WARNINGS).args(["-O1", "-g", "-Iinclude"]);
    command.arg(format!("{CRATE}/tests/programs/{source}")).args(["-o", &executable]);
    run(command.args(["-Llib", &library, "-lpthread", "-ldl", "-lm"]));
    executable
}

#[test]
fn every_hodu_symbol_agrees_with_a_plain_loop() {
    for (language, threads) in [(Build::C, "1"), (Build::Cpp, "3")] {
        let mut program = program(build("hodu_symbols.c", language, "plain"));
        assert_eq!(run(program.env("AXISWISE_NUM_THREADS", threads)), ["", ""]);
    }
}

#[test]
fn a_bad_hodu_call_writes_its_error_as_one_line() {
    let [errors, stderr] = run(program(build("hodu_errors.c", Build::C, "plain")).arg("--huge"));
    assert_eq!((stderr.lines().count(), &stderr), (16, &errors));
}

#[test]
fn the_native_interface_works_from_c_and_cpp() {
    for (source, language) in
        [("operations.c", Build::C), ("operations.c", Build::Cpp), ("contexts.cpp", Build::Cpp)]
    {
        assert_eq!(run(&mut program(build(source, language, "plain"))), ["", ""]);
    }
}

#[test]
#[ignore = "needs valgrind"]
fn the_programs_are_clean_under_valgrind() {
    thread::scope(|scope| {
        for (source, language) in [
            ("hodu_symbols.c", Build::C),
            ("hodu_errors.c", Build::C),
            ("operations.c", Build::C),
            ("contexts.cpp", Build::Cpp),
        ] {
            scope.spawn(move || {
                // The default context's threads run until the process ends: only possible leaks.
                let leaks = ["--leak-check=full", "--errors-for-leak-kinds=definite,indirect"];
                let mut valgrind = program("valgrind");
                valgrind.args(["--error-exitcode=9", "--fair-sched=try"]).args(leaks);
                run(valgrind.arg(build(source, language, "valgrind")))
            });
        }
    });
}
