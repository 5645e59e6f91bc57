//! Progress and warnings go to standard error, results to standard output.

use std::io::{BufWriter, Write};

use streamsweep::{Error, ErrorKind, Result, Spelling};

/// Writes a line to standard error. A failed write is ignored, since there is nowhere to report it.
pub fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", Spelling::Flag.apply(&line.to_string()));
}

/// Writes to standard output. A pipe closed early by its reader, such as `head`, is not an error.
pub fn output(write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    let mut writer = BufWriter::new(std::io::stdout().lock());
    match write(&mut writer).and_then(|()| writer.flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::new(
            ErrorKind::Run,
            format!("cannot write to standard output: {cause}; send it elsewhere"),
        )),
        _ => Ok(()),
    }
}

pub fn print(line: impl std::fmt::Display) -> Result<()> {
    output(|writer| writeln!(writer, "{line}"))
}
