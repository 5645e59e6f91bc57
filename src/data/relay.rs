//! Reads pieces of a file on one thread while another thread processes them.

use std::sync::mpsc::sync_channel;

use crate::error::Result;

/// The first pieces are processed without a second thread, which would not pay off for a small file.
const UNTHREADED_PIECES: usize = 4;

/// Passes each piece to `take` in order, until `take` returns false. Returns the error that comes earliest in the file.
pub(super) fn relay<T: Send>(
    mut next: impl FnMut() -> Result<Option<T>>,
    mut take: impl FnMut(T) -> Result<bool> + Send,
) -> Result<()> {
    let mut alone = |pieces: usize, take: &mut dyn FnMut(T) -> Result<bool>| {
        for _ in 0..pieces {
            if !next()?.map_or(Ok(false), &mut *take)? {
                return Ok(false);
            }
        }
        Result::Ok(true)
    };
    if !alone(UNTHREADED_PIECES, &mut take)? {
        return Ok(());
    }
    let shared = std::thread::scope(|scope| {
        std::thread::available_parallelism().ok().filter(|cores| cores.get() > 1)?;
        let ((sender, receiver), take) = (sync_channel(2), &mut take);
        let taking = move || receiver.into_iter().map(take).find(|wants| *wants != Ok(true));
        let taker = std::thread::Builder::new().spawn_scoped(scope, taking).ok()?;
        let read = alone(usize::MAX, &mut |piece| Ok(sender.send(piece).is_ok()));
        drop(sender);
        Some(taker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).unwrap_or(read))
    });
    shared.unwrap_or_else(|| alone(usize::MAX, &mut take)).map(drop)
}
