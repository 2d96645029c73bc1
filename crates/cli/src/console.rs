//! Standard output, error lines, the progress bar and the exit status.

use crate::text::Escaped;
use indicatif::{ProgressBar, ProgressStyle};
use std::{
    cell::Cell,
    fmt::Display,
    io::{self, BufWriter, ErrorKind, Write},
    time::Duration,
};

/// The one owner of the terminal, so that text and the progress bar do not garble each other.
pub struct Console {
    /// Drawn on standard error, and only if that is a terminal.
    bar: ProgressBar,
    failed: Cell<bool>,
    stdout_error: Cell<Option<ErrorKind>>,
}

impl Console {
    pub fn new() -> Self {
        let template =
            "{spinner} {bar:30} {binary_bytes}/{binary_total_bytes} {elapsed} {wide_msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style);
        Console { bar, failed: Cell::new(false), stdout_error: Cell::new(None) }
    }

    /// Buffered standard output. Flush it to learn whether the last write worked.
    pub fn stdout(&self) -> impl Write {
        BufWriter::with_capacity(1 << 16, self)
    }

    /// Whether standard output has failed, so that more work is pointless.
    pub fn is_closed(&self) -> bool {
        self.stdout_error.get().is_some()
    }

    /// Shows a bar for `bytes` bytes of input.
    pub fn start_progress(&self, bytes: u64) {
        self.bar.set_length(bytes);
        self.bar.reset();
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
    }

    pub fn set_progress(&self, bytes: u64) {
        self.bar.set_position(bytes);
    }

    pub fn set_activity(&self, tensor: &str) {
        if !self.bar.is_hidden() {
            self.bar.set_message(Escaped(tensor).to_string());
        }
    }

    pub fn end_progress(&self) {
        self.bar.finish_and_clear();
    }

    /// Prints one line, and makes the exit status 1.
    pub fn report(&self, error: &anyhow::Error) {
        self.failed.set(true);
        self.line(format_args!("error: {error:#}"));
    }

    pub fn warn(&self, message: impl Display) {
        self.line(format_args!("warning: {message}"));
    }

    pub fn has_failed(&self) -> bool {
        self.failed.get()
    }

    /// Reports the command's own error, if any, and gives the exit status.
    pub fn finish(self, outcome: anyhow::Result<()>) -> u8 {
        self.end_progress();
        match (outcome, self.stdout_error.get()) {
            // A reader that has seen enough, such as `head`, is no failure.
            (Ok(()), None) | (_, Some(ErrorKind::BrokenPipe)) => {}
            (outcome, Some(kind)) => {
                let error = outcome.err().unwrap_or_else(|| io::Error::from(kind).into());
                self.report(&error.context("cannot write to standard output"));
            }
            (Err(error), None) => self.report(&error),
        }
        self.failed.get().into()
    }

    fn line(&self, text: impl Display) {
        let line = format!("{}\n", Escaped(text));
        // There is nowhere to report a failure of standard error.
        let _ = self.bar.suspend(|| io::stderr().write_all(line.as_bytes()));
    }

    fn on_stdout(&self, act: impl FnOnce(io::Stdout) -> io::Result<()>) -> io::Result<()> {
        let outcome = self.bar.suspend(|| act(io::stdout()));
        outcome.inspect_err(|error| self.stdout_error.set(Some(error.kind())))
    }
}

impl Write for &Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.on_stdout(|mut stdout| stdout.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.on_stdout(|mut stdout| stdout.flush())
    }
}
