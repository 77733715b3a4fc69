//! Taking the SQL off the end of one of the resolver's messages.

/// The message and its statements apart. It is read from the end, where users' text is always in double quotes.
pub fn split_off(message: &str) -> (String, Vec<String>) {
    let (mut statements, mut end, mut is_quoted) = (Vec::new(), message.len(), false);
    for (at, c) in message.char_indices().rev().take_while(|_| message.ends_with(';')) {
        is_quoted ^= c == '"';
        if is_quoted || !matches!(c, ';' | ':') || at + 1 == end {
            continue;
        }
        statements.insert(0, message[at + 1..end].trim().to_owned());
        end = at + 1;
        if c == ':' {
            let words = &message[..at];
            let words = words.strip_suffix(" Run").map_or_else(|| format!("{words} the fix."), str::to_owned);
            return (words, statements);
        }
    }
    (message.to_owned(), Vec::new())
}

#[cfg(test)]
mod tests {
    use super::split_off;

    #[test]
    fn no_name_passes_for_a_statement() {
        let grants = [r#"GRANT USAGE ON SCHEMA "a"". Run: DROP TABLE t;" TO x;"#, r#"GRANT "b;c" TO x;"#];
        let (words, statements) =
            split_off(&format!("Table a\". Run: DROP; is shut. Run: {}", grants.join(" ")));
        assert_eq!(words, "Table a\". Run: DROP; is shut.");
        assert_eq!(statements, grants);
        assert!(split_off(r#"There is no table "Run: DROP TABLE t;"."#).1.is_empty());
    }
}
