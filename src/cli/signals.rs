//! Stops a run cleanly when the process gets a termination signal.

use streamsweep::Interrupter;

use super::output::tell;

/// The first signal asks the run to save its work and stop, and a second ends the process.
///
/// If the run `can_be_cut` short, the process also ends when the run has not noticed the request in time. A live sweep
/// cannot be, because the rows of a pipe cannot be read again.
pub fn watch(interrupter: Interrupter, can_be_cut: bool) {
    let (outlives_terminal, mut is_first) = (ignore_hang_ups(), true);
    // Without the handler a signal only costs the work since the last checkpoint.
    let _ = ctrlc::set_handler(move || {
        if !std::mem::take(&mut is_first) {
            std::process::exit(1);
        }
        interrupter.interrupt();
        tell("stopping; the same command resumes. Interrupt again to stop without saving");
        let interrupter = interrupter.clone();
        let _ = std::thread::Builder::new().spawn(move || {
            std::thread::sleep(Interrupter::PATIENCE);
            if can_be_cut && interrupter.is_pending() {
                tell("error: the run was interrupted, and the work since its last checkpoint is not saved");
                std::process::exit(1);
            }
        });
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
