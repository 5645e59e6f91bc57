//! Commands and terminal output.

mod arguments;
mod dispatch;
mod live;
mod machine;
mod manual;
mod moved;
mod options;
mod output;
mod progress;
mod results;
mod signals;
mod sweep;

pub use arguments::Command;
pub use output::tell;
