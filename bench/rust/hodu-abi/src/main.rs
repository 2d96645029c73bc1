//! The worker for a shared library with hodu's symbols, given by its path.

use hodu_abi::Kernel;
use libloading::Library;

fn main() -> protocol::Result {
    let path = std::env::args().nth(1).ok_or("give the path of a shared library")?;
    // SAFETY: the scoreboard names the library that it has just built.
    let library = unsafe { Library::new(&path) }?;
    protocol::serve(&[("version", "")], |case, calls| {
        let symbol = format!("{}_{}", case.op, case.dtype);
        // SAFETY: every symbol of the interface has this type, and `library` outlives the calls.
        let kernel = unsafe { library.get::<Kernel>(symbol.as_bytes()) }?;
        hodu_abi::prepare(*kernel, case, calls)
    })
}
