//! Writing to stdout and stderr, where users' text must stay text.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use futures::TryStreamExt;
use reqwest::Response;
use tokio::io::AsyncBufReadExt;
use tokio_util::io::StreamReader;

use super::failure::Failure;

/// Text on one line, with no power over a terminal.
pub fn escaped(text: &str) -> String {
    escape_except(text, &[])
}

/// Neither a control character, nor one that reorders the text around it.
pub fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_except(text: &str, kept: &[char]) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_printable(c) || kept.contains(&c) { out.push(c) } else { out.extend(c.escape_default()) }
    }
    out
}

/// As `escaped`, for text of several lines.
pub fn escaped_lines(text: &str) -> String {
    escape_except(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

/// A reader that has gone, as `head` does, has had all that it wanted.
pub fn written(result: io::Result<()>) -> Result<(), Failure> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::Output(error)),
        _ => Ok(()),
    }
}

pub fn line(text: &str) -> Result<(), Failure> {
    written(writeln!(io::stdout(), "{}", escaped(text)))
}

/// A document: exact for a file or a pipe, escaped for a terminal.
pub fn document(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout();
    let text = if stdout.is_terminal() { &escaped_lines(text) } else { text };
    written(writeln!(stdout, "{}", text.strip_suffix('\n').unwrap_or(text)))
}

/// Prints an answer as it arrives. `reword` gets each line with its end, and gives what to print instead, if anything.
pub async fn relay(
    response: Response,
    what: &str,
    mut reword: impl FnMut(&[u8]) -> Result<Option<String>, Failure>,
) -> Result<(), Failure> {
    let mut body = StreamReader::new(response.bytes_stream().map_err(io::Error::other));
    let broken = |source| Failure::Input { name: format!("the rest of the {what}"), source };
    let (mut out, mut line) = (BufWriter::new(io::stdout()), Vec::new());
    while body.read_until(b'\n', &mut line).await.map_err(broken)? > 0 {
        let result = out.write_all(reword(&line)?.as_ref().map_or(&line[..], String::as_bytes));
        if result.is_err() {
            return written(result);
        }
        line.clear();
    }
    written(out.flush())
}

/// A line on stderr. If that fails, there is nowhere left to say so.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", escaped(text));
}

pub fn report(error: &anyhow::Error) {
    let mut text = format!("error: {error}");
    if error.chain().len() > 1 {
        text += &format!("\n  cause: {}", postgres::describe(error.root_cause()));
    }
    let _ = writeln!(io::stderr(), "{}", escaped_lines(text.trim_end()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_lose_their_power() {
        assert_eq!(escaped("é\u{1b}[2J\n\u{9b}\u{202e}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
        assert_eq!(escaped_lines("a\r\nb\rc"), "a\nb\\rc");
    }

    #[test]
    fn a_closed_pipe_is_no_failure_but_a_full_disk_is() {
        assert!(written(Err(ErrorKind::BrokenPipe.into())).is_ok());
        assert!(written(Err(ErrorKind::StorageFull.into())).is_err());
    }
}
