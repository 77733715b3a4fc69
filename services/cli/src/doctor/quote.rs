//! Users' names in fixes, which must be safe to print on a terminal and still run as printed.

use url::Url;

use crate::client::is_printable;

/// The same statement, with Unicode escapes in each quoted name or text that a terminal would act on.
pub fn printable_sql(statement: &str) -> String {
    let (mut out, mut rest) = (String::new(), statement);
    while let Some(start) = rest.find(['"', '\'']) {
        let (mark, mut end) = (&rest[start..=start], start);
        // A doubled mark reads as one quoted part that follows another.
        while rest[end..].starts_with(mark) {
            end = rest[end + 1..].find(mark).map_or(rest.len(), |length| end + length + 2);
        }
        let quoted = &rest[start..end];
        out += &rest[..start];
        if quoted.chars().all(is_printable) {
            out += quoted;
        } else {
            let escape = |c| match c {
                c if c != '\\' && is_printable(c) => c.to_string(),
                c => format!("\\{:04X}", u32::from(c)),
            };
            out += "U&";
            out.extend(quoted.chars().map(escape));
        }
        rest = &rest[end..];
    }
    out + rest
}

/// One word of a shell's command.
pub fn word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c)) {
        return text.to_owned();
    }
    if text.chars().all(is_printable) {
        return format!("'{}'", text.replace('\'', r"'\''"));
    }
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !matches!(byte, b'\'' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    format!("$'{}'", text.bytes().map(escape).collect::<String>())
}

/// A regular expression that matches this text.
pub fn pattern(text: &str) -> String {
    let escape =
        |c: char| (c.is_ascii_punctuation() && !"_-".contains(c)).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

/// Any other may be a password under a mistaken name.
const PUBLIC_PARAMETERS: [&str; 10] = [
    "host",
    "port",
    "user",
    "dbname",
    "options",
    "sslmode",
    "sslrootcert",
    "statement-cache-capacity",
    "cacertfile",
    "heartbeat",
];

/// The URL with `PASSWORD` for its password. `None` if it cannot be told which part that is.
pub fn without_password(url: &str) -> Option<Url> {
    let mut url = Url::parse(url).ok()?;
    // A password with a bare `/`, `?` or `#` ends the authority early, and would be shown as a port or a path.
    let query = url.query().filter(|_| url.path().is_empty());
    if [Some(url.path()), url.fragment(), query].into_iter().flatten().any(|part| part.contains('@')) {
        return None;
    }
    let pairs: Vec<_> = url.query_pairs().into_owned().collect();
    if !pairs.is_empty() {
        let shown = pairs.iter().map(|(name, value)| match name.as_str() {
            "password" => (name, "PASSWORD"),
            known if PUBLIC_PARAMETERS.contains(&known) => (name, value.as_str()),
            _ => (name, "VALUE"),
        });
        url.query_pairs_mut().clear().extend_pairs(shown);
    }
    if url.password().is_some() {
        url.set_password(Some("PASSWORD")).ok()?;
    } else if !pairs.iter().any(|(name, _)| name == "password") {
        // A URL with no host has no place for one.
        let _ = url.set_password(Some("PASSWORD"));
    }
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::escaped;

    #[test]
    fn only_a_name_with_a_control_character_is_escaped() {
        let statement = "GRANT \"it's\\\" TO \"a\"\"\n\\\";";
        assert_eq!(printable_sql(statement), r#"GRANT "it's\" TO U&"a""\000A\005C";"#);
    }

    #[test]
    fn a_url_shows_only_the_parameters_known_to_hold_no_secret() {
        for (url, shown) in [
            (
                "postgres://a@h/d?password=s&sslmode=require",
                "postgres://a@h/d?password=PASSWORD&sslmode=require",
            ),
            ("postgres://a@h/d?pass=s&pwd=s", "postgres://a:PASSWORD@h/d?pass=VALUE&pwd=VALUE"),
            ("amqp://a:s@h/v?heartbeat=5", "amqp://a:PASSWORD@h/v?heartbeat=5"),
        ] {
            assert_eq!(without_password(url).unwrap().as_str(), shown);
        }
    }

    #[test]
    fn a_shell_reads_each_word_back() {
        for text in ["plain", "", "it's $(x) `y` \\", "é\n\u{1b}[2J'\\\u{202e}"] {
            let script = format!("printf %s {}", word(text));
            let read = std::process::Command::new("bash").args(["-c", &script]).output().unwrap().stdout;
            assert_eq!(String::from_utf8(read).unwrap(), text);
            assert_eq!(escaped(&script), script);
        }
    }
}
