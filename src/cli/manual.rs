//! Shell completions and the man page, both made from the definition of the command line.

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use streamsweep::Result;

use super::arguments::Command;
use super::output::output;

pub fn completions(shell: Shell) -> Result<()> {
    // The generator panics on a failed write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "streamsweep", &mut script);
    output(|writer| writer.write_all(&script))
}

/// One page, with a section for each command.
pub fn man_page() -> Result<()> {
    let mut command = Command::command().disable_help_subcommand(true);
    command.build();
    output(|writer| {
        let page = Man::new(command.clone());
        page.render_title(writer)?;
        page.render_name_section(writer)?;
        page.render_synopsis_section(writer)?;
        for subcommand in command.get_subcommands() {
            writeln!(writer, ".SH \"STREAMSWEEP {}\"", subcommand.get_name().to_uppercase())?;
            let (part, mut text) = (Man::new(subcommand.clone()), Vec::new());
            part.render_description_section(&mut text)?;
            part.render_synopsis_section(&mut text)?;
            part.render_options_section(&mut text)?;
            if let Some(notes) = subcommand.get_after_help() {
                text.extend(
                    format!(".SH NOTES\n.nf\n{}\n.fi\n", notes.to_string().replace('\'', "\\(aq")).bytes(),
                );
            }
            writer.write_all(String::from_utf8_lossy(&text).replace(".SH ", ".SS ").as_bytes())?;
        }
        Ok(())
    })
}
