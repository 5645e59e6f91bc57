//! The `streamsweep` command.

mod cli;

use std::process::ExitCode;

use crate::cli::Command;

/// Every wave allocates and frees large buffers, and the system allocator would page-fault them in again each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    quieten_mesa();
    quieten_readers();
    let Err(error) = Command::read().execute() else { return ExitCode::SUCCESS };
    cli::tell(format!("error: {}", error.message()));
    ExitCode::from(if error.kind().is_input() { 2 } else { 1 })
}

/// Mesa's device-selection layer looks for a desktop, and prints errors on a machine that has none.
#[allow(unsafe_code)]
fn quieten_mesa() {
    if cfg!(target_os = "linux")
        && ["XDG_RUNTIME_DIR", "NODEVICE_SELECT"].iter().all(|name| std::env::var_os(name).is_none())
    {
        // SAFETY: this runs first in `main`, before there is another thread to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

/// Hides the panics of the Parquet and Arrow readers on damaged files, which the library already reports as errors.
fn quieten_readers() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let file = panic.location().map_or("", |location| location.file());
        if !["parquet-", "arrow-", "bytes-", "flatbuffers-"].iter().any(|name| file.contains(name)) {
            usual(panic);
        }
    }));
}
