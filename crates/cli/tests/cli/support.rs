//! A scratch folder to run the command in, and checks of what it prints.

use serde_json::Value;
use std::{fs, path::PathBuf, process::Command};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_axiswise");

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Folder(TempDir::new().unwrap())
    }

    pub fn with(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        Folder::new().and(name, bytes)
    }

    pub fn and(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `args` is split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args.split(' ')).current_dir(&self.0);
        command
    }

    pub fn run(&self, args: &str) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Runs a shell script in which `$0` is the command.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, BINARY]).current_dir(&self.0).env("AXISWISE_NUM_THREADS", "2");
        Run::of(&mut shell)
    }

    #[track_caller]
    pub fn stats(&self, args: &str) -> Vec<Value> {
        self.run(&format!("stats --json {args}")).ok().rows()
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Run { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        self
    }

    /// Asserts status 1 and exactly one error line, which holds `cause`.
    #[track_caller]
    pub fn fails(self, cause: &str) -> Self {
        let one_line = self.stderr.lines().count() == 1 && self.stderr.starts_with("error: ");
        assert!(self.status == Some(1) && one_line, "{self:?}");
        assert!(self.stderr.contains(cause), "no {cause:?} in {:?}", self.stderr);
        self
    }

    pub fn rows(&self) -> Vec<Value> {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Asserts that `stats` prints no row for a file of these bytes, and says why. Whatever size the
/// file claims, that takes little memory and time: Linux counts the heap against `ulimit -d`.
#[track_caller]
pub fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    let folder = Folder::with("bad", bytes);
    let run = cfg_select! {
        target_os = "linux" => folder.shell("ulimit -d 65536; ulimit -t 2; exec $0 stats bad"),
        _ => folder.run("stats bad"),
    };
    let run = run.fails(cause);
    assert!(run.stderr.starts_with("error: bad: ") && run.stdout.is_empty(), "{run:?}");
}

pub fn column<'a>(rows: &'a [Value], field: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[field].as_str().unwrap()).collect()
}

/// Asserts that a row holds the statistics of these finite values.
#[track_caller]
pub fn assert_describes(row: &Value, values: &[f64]) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares_about = |centre: f64| values.iter().map(|x| (x - centre).powi(2)).sum::<f64>();
    for (field, expected) in [
        ("min", values.iter().copied().fold(f64::INFINITY, f64::min)),
        ("max", values.iter().copied().fold(f64::NEG_INFINITY, f64::max)),
        ("mean", mean),
        ("std", (squares_about(mean) / count).sqrt()),
        ("norm", squares_about(0.0).sqrt()),
    ] {
        let error = (row[field].as_f64().unwrap() - expected).abs();
        assert!(error <= expected.abs() * 2f64.powi(-18), "{field} is not {expected} in {row}");
    }
}
