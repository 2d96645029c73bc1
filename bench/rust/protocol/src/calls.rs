//! The ways in which a library computes one case, and their timing.

use crate::{Result, absent};
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use std::{fs, hint::black_box, path::Path};

const BATCH: Duration = Duration::from_micros(50);

/// A result's dtype and length, and its values (real, imaginary) at the positions asked for.
pub struct Sampled {
    pub dtype: String,
    pub len: usize,
    pub values: Vec<[f64; 2]>,
}

impl Sampled {
    /// The sample of a plain number.
    pub fn one(dtype: &str, value: [f64; 2]) -> Self {
        Self { dtype: dtype.into(), len: 1, values: vec![value] }
    }
}

/// Where the element at a row-major `position` lies in a strided array.
pub fn offset_of(mut position: usize, shape: &[usize], strides: &[isize]) -> isize {
    let steps = shape.iter().zip(strides).rev().map(|(&extent, &stride)| {
        let index = position % extent;
        position /= extent;
        index as isize * stride
    });
    steps.sum()
}

/// Calls `count` times, and samples the last result if there are positions.
type Run<'a> = Box<dyn FnMut(usize, Option<&[usize]>) -> Result<Outcome> + 'a>;
type Outcome = (Duration, Option<Sampled>);

/// A library's calls for one case. The quickest allocating one counts.
#[derive(Default)]
pub struct Calls<'a> {
    calls: Vec<(&'static str, &'static str, Run<'a>)>,
    /// The most bytes that a call holds beside its output.
    pub scratch: Option<usize>,
}

impl<'a> Calls<'a> {
    /// Adds a call that allocates its result. Dropping the result is timed too. If the library
    /// can fail, the result is its `Result`, and `sample` reports the error.
    pub fn add<R>(
        &mut self,
        name: &'static str,
        mut run: impl FnMut() -> R + 'a,
        sample: impl Fn(&R, &[usize]) -> Result<Sampled> + 'a,
    ) {
        let run = move |count, positions: Option<&[usize]>| {
            let start = Instant::now();
            for _ in 0..count {
                let result = black_box(&mut run)();
                black_box(&result);
                if let Some(positions) = positions {
                    return Ok((start.elapsed(), Some(sample(&result, positions)?)));
                }
            }
            Ok((start.elapsed(), None))
        };
        self.calls.push((name, "allocating", Box::new(run)));
    }

    /// Adds a call that writes into `out`.
    pub fn add_into<R: 'a>(
        &mut self,
        mut out: R,
        mut run: impl FnMut(&mut R) -> Result + 'a,
        sample: impl Fn(&R, &[usize]) -> Result<Sampled> + 'a,
    ) {
        let run = move |count, positions: Option<&[usize]>| {
            let start = Instant::now();
            (0..count).try_for_each(|_| run(black_box(&mut out)))?;
            Ok((start.elapsed(), positions.map(|at| sample(&out, at)).transpose()?))
        };
        self.calls.push(("into", "into", Box::new(run)));
    }

    /// Makes the call added last the measure of overhead, which takes no part in the race.
    pub fn last_is_yardstick(&mut self) {
        if let Some((_, role, _)) = self.calls.last_mut() {
            *role = "yardstick";
        }
    }

    pub(crate) fn list(&self) -> Result<Value> {
        if self.calls.is_empty() {
            return absent();
        }
        let calls = self.calls.iter().map(|(name, role, _)| json!({"name": name, "role": role}));
        Ok(json!({"calls": calls.collect::<Value>()}))
    }

    pub(crate) fn check(&mut self, call: usize, positions: &[usize], to: &Path) -> Result<Value> {
        let (elapsed, sampled) = self.calls[call].2(1, Some(positions))?;
        let Sampled { dtype, len, values } = sampled.ok_or("no result")?;
        fs::write(to, bytemuck::cast_slice(&values))?;
        let seconds = elapsed.as_secs_f64();
        Ok(json!({"seconds": seconds, "dtype": dtype, "len": len, "scratch": self.scratch}))
    }

    pub(crate) fn time(&mut self, call: usize, span: Duration, batches: usize) -> Result<Value> {
        let (mut least, mut count, mut done) = (f64::INFINITY, 1, 0);
        let deadline = Instant::now() + span;
        while done < batches || Instant::now() < deadline {
            let (elapsed, _) = self.calls[call].2(count, None)?;
            if elapsed < BATCH {
                count *= 2;
            } else {
                least = least.min(elapsed.as_secs_f64() / count as f64);
                done += 1;
            }
        }
        Ok(json!({"seconds": least}))
    }
}
