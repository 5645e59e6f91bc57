//! Stops a run in good order when the process is told to end.

use streamsweep::Interrupter;

use super::output::tell;

pub fn watch(interrupter: Interrupter) {
    let outlives_terminal = ignore_hang_ups();
    // Without the handler a signal only costs the work since the last checkpoint.
    let _ = ctrlc::set_handler(move || match interrupter.interrupt() {
        true => std::process::exit(1),
        false => tell("stopping; the same command resumes. Interrupt again to stop without saving"),
    });
    // The handler takes hang-ups too, which would undo `nohup`.
    if outlives_terminal {
        ignore_hang_ups();
    }
}

/// Says whether they were ignored already.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ignore_hang_ups() -> bool {
    // SAFETY: to ignore a signal installs no code. The standard library has no call for it.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

#[cfg(not(unix))]
fn ignore_hang_ups() -> bool {
    false
}
