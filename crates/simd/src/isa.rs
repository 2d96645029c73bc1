//! Which instruction sets the CPU has, and one compiled copy of a kernel for each.

use fearless_simd::{Level, Simd};
use std::fmt;

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use fearless_simd::Fallback as Baseline;
#[cfg(target_arch = "x86_64")]
pub(crate) use fearless_simd::Sse2 as Baseline;

/// An instruction set that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    /// What every CPU of the target has. On 64-bit Arm that is NEON. Elsewhere it emulates the
    /// fused multiply-add, so it is slow.
    Baseline,
    /// x86-64 with AVX2, FMA and F16C.
    Avx2,
    /// x86-64 with the AVX-512 extensions of Ice Lake and Zen 4.
    Avx512,
    /// 64-bit Arm.
    Neon,
}

impl Isa {
    /// Every instruction set, on any machine.
    pub const ALL: [Isa; 4] = [Isa::Baseline, Isa::Neon, Isa::Avx2, Isa::Avx512];

    /// The lower-case name, as `AXISWISE_ISA` takes it.
    pub const fn name(self) -> &'static str {
        match self {
            Isa::Baseline => "baseline",
            Isa::Avx2 => "avx2",
            Isa::Avx512 => "avx512",
            Isa::Neon => "neon",
        }
    }

    /// The instruction sets that this CPU runs, slowest first.
    pub fn available() -> impl Iterator<Item = Isa> {
        Isa::ALL.into_iter().filter(|isa| isa.is_available())
    }

    /// The fastest instruction set of this CPU that ranks no higher than `self`.
    pub fn best_up_to(self) -> Isa {
        let allowed = Isa::available().filter(|isa| isa.slot() <= self.slot());
        allowed.last().unwrap_or(Isa::Baseline)
    }

    fn is_available(self) -> bool {
        if cfg!(axiswise_only = "avx512") && self != Isa::Avx512
            || cfg!(axiswise_only = "avx2") && self != Isa::Avx2
        {
            return false;
        }
        match self {
            Isa::Baseline => true,
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => Level::new().as_avx2().is_some(),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => Level::new().as_avx512().is_some(),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => Level::new().as_neon().is_some(),
            _ => false,
        }
    }

    #[inline(always)]
    const fn slot(self) -> usize {
        match self {
            Isa::Baseline => 0,
            Isa::Avx2 | Isa::Neon => 1,
            Isa::Avx512 => 2,
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Whether `simd` is the baseline. It folds to a constant.
#[inline(always)]
pub fn is_baseline<S: Simd>(simd: S) -> bool {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) | Level::Avx512(_) => false,
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => false,
        _ => true,
    }
}

/// Whether `simd` loads and stores part of a vector as quickly as all of it. It folds to a constant.
#[inline(always)]
pub fn has_lane_masks<S: Simd>(simd: S) -> bool {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => true,
        _ => false,
    }
}

/// The bytes in a register of `S`: 64 with AVX-512, 32 with AVX2, and otherwise 16.
///
/// What `if const { .. }` rules out with this is never compiled, which a test of the level is.
pub const fn register_bytes<S: Simd>() -> usize {
    size_of::<S::u8s>()
}

pub(crate) fn baseline() -> Baseline {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of x86-64.
    return unsafe { Baseline::assume_supported() };
    #[cfg(not(target_arch = "x86_64"))]
    Baseline::new()
}

/// A loop written once for all instruction sets.
pub trait Kernel {
    /// Everything the loop reads, and where it writes.
    type Args;

    /// Runs the loop. Implementations are `#[inline(always)]`.
    ///
    /// # Safety
    /// `args` meets the conditions that its type documents.
    unsafe fn run<S: Simd>(simd: S, args: &Self::Args);
}

/// A kernel's compiled copies, one for each instruction set.
pub struct Dispatch<Args>([unsafe fn(&Args); 3]);

impl<Args> Clone for Dispatch<Args> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Args> Copy for Dispatch<Args> {}

macro_rules! entry {
    ($token:expr) => {
        // SAFETY: `Dispatch::call` requires the instruction set and valid arguments.
        |args| unsafe {
            let simd = $token;
            simd.vectorize(
                #[inline(always)]
                || K::run(simd, args),
            )
        }
    };
}

impl<Args> Dispatch<Args> {
    /// Compiles `K` for every instruction set of the target.
    pub const fn of<K: Kernel<Args = Args>>() -> Self {
        std::cfg_select! {
            axiswise_only = "avx2" => {
                Dispatch([entry!(fearless_simd::Avx2::assume_supported()); 3])
            }
            axiswise_only = "avx512" => {
                Dispatch([entry!(fearless_simd::Avx512::assume_supported()); 3])
            }
            target_arch = "x86_64" => {
                Dispatch([
                    entry!(baseline()),
                    entry!(fearless_simd::Avx2::assume_supported()),
                    entry!(fearless_simd::Avx512::assume_supported()),
                ])
            }
            target_arch = "aarch64" => {
                // Every such CPU has NEON, and a scalar copy is slow to compile.
                Dispatch([entry!(fearless_simd::Neon::assume_supported()); 3])
            }
            _ => { Dispatch([entry!(baseline()); 3]) }
        }
    }

    /// One function for all instruction sets, for scalar code that is compiled once.
    pub const fn scalar(function: unsafe fn(&Args)) -> Self {
        Dispatch([function; 3])
    }

    /// Runs the copy for `isa`.
    ///
    /// # Safety
    /// `isa` is one of [`Isa::available`], and `args` meets the conditions that its type documents.
    #[inline(always)]
    pub unsafe fn call(&self, isa: Isa, args: &Args) {
        // Unoptimised, a kernel's frame can take 6 MiB, which is more than a thread's stack.
        #[cfg(unoptimized)]
        // SAFETY: the caller's promise.
        return stacker::maybe_grow(24 << 20, 48 << 20, || unsafe { self.0[isa.slot()](args) });
        #[cfg(not(unoptimized))]
        // SAFETY: the caller's promise.
        unsafe {
            self.0[isa.slot()](args)
        }
    }
}
