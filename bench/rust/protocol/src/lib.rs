//! The worker's side of the protocol that `scoreboard/worker.py` describes.

mod calls;
mod case;

pub use calls::{Calls, Sampled, offset_of};
pub use case::{Case, Operand, advise_huge_pages};

use serde::Deserialize;
use serde_json::{Value, json};
use std::{error::Error, fmt, fs, io, path::PathBuf, time::Duration};

/// Any library's error.
pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

#[derive(Debug)]
struct Absent;

impl fmt::Display for Absent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("no such operation for this dtype")
    }
}

impl Error for Absent {}

/// Says that the library has no way to compute the case.
pub fn absent<T>() -> Result<T> {
    Err(Box::new(Absent))
}

/// The value in a library's own `Result`.
pub fn succeeded<T>(result: &std::result::Result<T, impl fmt::Display>) -> Result<&T> {
    result.as_ref().map_err(|error| error.to_string().into())
}

/// The number of threads that every library is given.
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The version of `package` in the text of a `Cargo.lock`.
pub fn locked_version<'a>(lock: &'a str, package: &str) -> &'a str {
    let entry = lock.split(&format!("name = \"{package}\"\nversion = \"")).nth(1);
    entry.and_then(|rest| rest.split('"').next()).unwrap_or("unknown")
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Load(Box<Case>),
    Check { call: usize, positions: PathBuf, samples: PathBuf },
    Time { call: usize, seconds: f64, batches: usize },
}

/// Answers requests until the input ends. `prepare` lists the ways to compute a case.
pub fn serve(
    facts: &[(&str, &str)],
    prepare: impl for<'a> Fn(&'a Case, &mut Calls<'a>) -> Result,
) -> Result {
    println!("{}", facts.iter().copied().collect::<Value>());
    let mut next = receive()?;
    while let Some(Request::Load(mut case)) = next {
        case.operands.iter_mut().try_for_each(Operand::load)?;
        let mut calls = Calls::default();
        send(prepare(&case, &mut calls).and_then(|()| calls.list()));
        next = loop {
            match receive()? {
                Some(Request::Check { call, positions, samples }) => {
                    let bytes = fs::read(positions)?;
                    let words = bytes.chunks_exact(8).map(bytemuck::pod_read_unaligned);
                    let positions: Vec<usize> = words.collect();
                    send(calls.check(call, &positions, &samples));
                }
                Some(Request::Time { call, seconds, batches }) => {
                    send(calls.time(call, Duration::from_secs_f64(seconds), batches));
                }
                other => break other,
            }
        };
    }
    Ok(())
}

fn receive() -> Result<Option<Request>> {
    let line = io::stdin().lines().next().transpose()?;
    Ok(line.map(|line| serde_json::from_str(&line)).transpose()?)
}

fn send(reply: Result<Value>) {
    let reply = reply.unwrap_or_else(|error| {
        let kind = if error.is::<Absent>() { "absent" } else { "failed" };
        json!({ kind: error.to_string() })
    });
    println!("{reply}");
}
