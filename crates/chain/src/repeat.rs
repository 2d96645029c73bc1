//! Loops over the vectors of a block, in a function with the constants `N` and `ROLLED`.

/// Repeats a short `$body` for each `$vector` below `N`. The compiler unrolls it, and takes less time
/// than it would over copies.
macro_rules! each {
    ($vector:ident => $body:expr) => {{
        let mut $vector = 0;
        while $vector < N {
            $body;
            $vector += 1;
        }
    }};
}

/// The same for a long one. The compiler would leave that rolled up, and then keep the accumulator
/// in memory.
macro_rules! unrolled {
    ($vector:ident => $body:expr) => {
        if const { ROLLED } {
            each!($vector => $body)
        } else {
            unrolled!($vector => $body; 0 1 2 3 4 5 6 7)
        }
    };
    ($vector:ident => $body:expr; $($index:literal)*) => {{$(
        if const { $index < N } {
            let $vector = $index % N;
            $body;
        }
    )*}};
}

pub(crate) use {each, unrolled};
