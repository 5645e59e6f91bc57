//! Reads on one thread while another takes in what has been read.

use std::sync::mpsc::sync_channel;

use crate::error::Result;

/// A file of so few pieces is done before a thread would pay.
const UNTHREADED_PIECES: usize = 4;

/// Hands on each piece in order, for as long as `take` wants more. The earliest fault in the file is the one returned.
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
