//! Threads, the buffer pool and the environment.
#![allow(unsafe_code)]

use axiswise::{Context, DType, Executor, Isa, Order, Reduction, Result, Tensor};
use std::{process::Command, sync::Arc, thread};

const LEN: usize = 600_000;

fn sums_rightly(context: &Context) -> bool {
    let x = Tensor::from_vec((0..LEN as i64).collect(), &[LEN]).unwrap();
    let sum = || context.reduce(Reduction::Sum, &x, ..).and_then(|sum| sum.item::<i64>());
    (0..20).all(|_| sum() == Ok((LEN * (LEN - 1) / 2) as i64))
}

#[test]
fn callers_may_be_concurrent() -> Result<()> {
    let context = Context::builder().threads(3).build()?;
    thread::scope(|scope| {
        for _ in 0..5 {
            scope.spawn(|| assert!(sums_rightly(&context)));
        }
        (1..9).try_for_each(|threads| context.set_threads(threads))
    })
}

/// Runs each worker's share inside a call of its own on another context.
struct Nesting(Context);

impl Executor for Nesting {
    fn threads(&self) -> usize {
        2
    }

    fn run(&self, _: usize, work: &(dyn Fn(usize) + Sync)) {
        assert!(sums_rightly(&self.0));
        // An executor that forgets a worker must not leave a result unwritten.
        work(0);
    }
}

#[test]
fn calls_may_be_nested() -> Result<()> {
    let inner = Context::builder().threads(2).build()?;
    assert!(sums_rightly(&Context::builder().executor(Nesting(inner)).build()?));
    Ok(())
}

#[cfg(feature = "rayon")]
#[test]
fn a_rayon_pool_does_the_work() -> Result<()> {
    let pool = Arc::new(rayon_core::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let named = Context::builder().executor(Arc::clone(&pool)).build()?;
    let ambient = Context::builder().rayon().build()?;
    assert_eq!((named.threads(), pool.install(|| ambient.threads())), (3, 3));
    assert_eq!(pool.join(|| sums_rightly(&named), || sums_rightly(&ambient)), (true, true));
    Ok(())
}

#[cfg(unix)]
#[test]
fn the_pool_survives_a_fork() -> Result<()> {
    let context = Context::builder().threads(3).build()?;
    assert!(sums_rightly(&context));
    // SAFETY: the child only runs the library, and leaves without unwinding.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(i32::from(!sums_rightly(&context)));
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
    assert!(sums_rightly(&context));
    Ok(())
}

#[test]
fn the_buffer_pool_is_bounded_and_outlived() -> Result<()> {
    let context = Context::builder().pool_limit(3 << 20).build()?;
    let make = || context.zeros(DType::U8, &[1 << 20], Order::RowMajor);
    let address = make()?.as_ptr();
    assert!(context.pooled_bytes() >= 1 << 20);
    assert_eq!(make()?.as_ptr(), address);
    drop((0..8).map(|_| make()).collect::<Vec<_>>());
    assert!((2 << 20..=3 << 20).contains(&context.pooled_bytes()));
    context.empty_pool();
    assert_eq!(context.pooled_bytes(), 0);
    let survivor = make()?;
    drop(context);
    assert_eq!(thread::spawn(move || survivor.any(..)?.item::<bool>()).join().unwrap(), Ok(false));
    Ok(())
}

/// Runs one of the ignored tests in a process of its own, and gives what it printed.
fn alone(test: &str, variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "--exact", test]);
    command.env_remove("AXISWISE_ISA").env_remove("AXISWISE_NUM_THREADS");
    let output = command.envs(variables.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
#[ignore = "runs in a process of its own"]
fn describes_the_global_context() {
    match Context::global() {
        Ok(context) => {
            assert!(sums_rightly(context));
            println!("{} on {} threads", context.isa(), context.threads());
        }
        Err(error) => println!("{error}"),
    }
}

#[test]
fn the_environment_sets_the_defaults() {
    let says = |variables: &[(&str, &str)], words: &str| {
        let said = alone("describes_the_global_context", variables);
        assert!(said.contains(words), "{said}");
    };
    let (best, cores) =
        (Isa::available().last().unwrap(), thread::available_parallelism().unwrap());
    says(&[], &format!("{best} on {cores} threads"));
    says(&[("AXISWISE_NUM_THREADS", "5")], "on 5 threads");
    Isa::available().for_each(|isa| says(&[("AXISWISE_ISA", isa.name())], &format!("{isa} on")));
    says(&[("AXISWISE_NUM_THREADS", "many")], "AXISWISE_NUM_THREADS cannot be \"many\"");
    says(&[("AXISWISE_ISA", "sse9")], "AXISWISE_ISA cannot be \"sse9\"");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "runs in a process of its own"]
fn waits_for_the_workers_to_sleep() -> Result<()> {
    let context = Context::builder().threads(4).build()?;
    assert!(sums_rightly(&context));
    let asleep = || {
        let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        let states =
            tasks.filter_map(|task| std::fs::read_to_string(task.path().join("stat")).ok());
        states.filter(|state| state.contains("(axiswise-") && state.contains(") S ")).count()
    };
    let pause = |_: &i32| {
        thread::sleep(std::time::Duration::from_millis(10));
        asleep() == 3
    };
    assert!((0..3000).find(pause).is_some());
    println!("all asleep");
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_pool_sleeps() {
    assert!(alone("waits_for_the_workers_to_sleep", &[]).contains("all asleep"));
}
