//! The integration tests, as one program so that they link once.

mod bounds;
mod cli;
mod conformance;
mod custom;
mod errors;
mod extremes;
mod faults;
mod formats;
mod generate;
mod held_out;
mod hostile;
mod interruptions;
mod kernel_reference;
mod kernels;
mod layouts;
mod limits;
mod mutations;
mod on_paper;
mod outside_results;
mod parity;
mod readers;
mod reference;
mod released_api;
mod report;
mod results;
mod support;
