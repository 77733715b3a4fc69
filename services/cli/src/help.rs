//! The examples that end each command's `--help`.

/// One command line for each argument.
macro_rules! examples {
    ($($line:literal),+ $(,)?) => { concat!("Examples:", $("\n  ", $line),+) };
}
pub(crate) use examples;

#[cfg(test)]
mod tests {
    use clap::{Command, CommandFactory};

    use crate::Cli;
    use crate::client::join_switch_values;

    /// Each command that has help of its own, with the words that lead to it.
    fn commands(command: &Command, path: &[String]) -> Vec<(Vec<String>, Command)> {
        let path = [path, &[command.get_name().to_owned()]].concat();
        let mut all: Vec<_> = command.get_subcommands().flat_map(|below| commands(below, &path)).collect();
        all.push((path, command.clone()));
        all
    }

    /// What a shell would pass to `longshore` for each example in the command's help.
    fn examples(command: &Command) -> Vec<Vec<String>> {
        let help = command.clone().term_width(0).render_long_help().to_string();
        let lines = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1);
        let arguments = |line: &str| {
            let words = shlex::split(line).unwrap_or_else(|| panic!("a quote is open in: {line}"));
            let words = words.into_iter().skip_while(|word| word != "longshore");
            let words = words.take_while(|word| !["|", ">", "<", "&&", "||"].contains(&word.as_str()));
            words.map(|word| if word == "ID" { uuid::Uuid::max().to_string() } else { word }).collect()
        };
        lines.take_while(|line| !line.is_empty()).map(arguments).collect()
    }

    /// Examples leave the addresses of servers to the environment.
    fn with_settings_given(command: Command) -> Command {
        let command = command.mut_args(|arg| if arg.get_env().is_some() { arg.required(false) } else { arg });
        command.mut_subcommands(with_settings_given)
    }

    #[test]
    fn every_command_has_an_example_of_itself() {
        for (path, command) in commands(&Cli::command(), &[]) {
            assert!(examples(&command).iter().any(|words| words.starts_with(&path)), "{path:?}");
        }
    }

    #[test]
    fn every_example_parses() {
        for (path, command) in commands(&Cli::command(), &[]) {
            for words in examples(&command) {
                let arguments = join_switch_values(words.iter().map(Into::into));
                if let Err(error) = with_settings_given(Cli::command()).try_get_matches_from(arguments) {
                    panic!("{words:?}, in the help of {path:?}: {error}");
                }
            }
        }
    }
}
