//! Stops a run cleanly when the process gets a termination signal.

use streamsweep::Interrupter;

use super::output::tell;

pub fn watch(interrupter: Interrupter) {
    let outlives_terminal = ignore_hang_ups();
    // Without the handler a signal only costs the work since the last checkpoint.
    let _ = ctrlc::set_handler(move || match interrupter.interrupt() {
        true => std::process::exit(1),
        false => tell("stopping; the same command resumes. Interrupt again to stop without saving"),
    });
    // The handler also catches SIGHUP, which would undo `nohup`.
    if outlives_terminal {
        ignore_hang_ups();
    }
}

/// Ignores SIGHUP, and returns whether it was already ignored.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ignore_hang_ups() -> bool {
    // SAFETY: ignoring a signal installs no handler code. The standard library has no call for this.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}

#[cfg(not(unix))]
fn ignore_hang_ups() -> bool {
    false
}
