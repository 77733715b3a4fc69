//! Reading a target as it was written, and saying on which line each mistake is.

use model::Code;
use model::names::suggestion;
use model::options::{self, Options};
use model::problem::{Located, Problem};
use model::target::Target;
use tables::resolve::Mistake;
use toml::de::DeTable;

use crate::refusal::{Answer, Refusal};

pub struct TargetFile<'a> {
    pub target: Target,
    /// None if it came as JSON.
    pub toml: Option<&'a str>,
}

impl<'a> TargetFile<'a> {
    pub fn parse(text: &'a str, is_json: bool) -> Answer<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let parsed = if is_json {
            serde_json::from_str(text).map_err(|error| (None, with_nearest(&error.to_string())))
        } else {
            toml::from_str(text).map_err(|error| {
                (error.span().map(|span| line_at(text, span.start)), with_nearest(error.message()))
            })
        };
        let target: Target =
            parsed.map_err(|(line, message)| refusal(vec![Located { line, message }], ": "))?;
        if serde_json::to_string(&target).is_ok_and(|json| json.contains("\\u0000")) {
            return Err(Refusal::new(
                Code::InvalidTarget,
                "The target holds a NUL, which PostgreSQL cannot store. Remove it.",
            ));
        }
        Ok(Self { target, toml: (!is_json).then_some(text) })
    }

    /// Its default options, and what is wrong with it that the catalog is not needed to see.
    pub fn check(&self, stored_as: &str) -> (Options, Vec<Mistake>) {
        let (mut options, mut mistakes) = (Options::default(), Vec::new());
        let path = ["name".to_owned()];
        if !Target::is_valid_name(&self.target.name) {
            mistakes.push(Mistake::new(&path, "A target needs a name of up to 100 of a-z, 0-9, _ and -."));
        } else if self.target.name != stored_as {
            mistakes
                .push(Mistake::new(&path, "The name differs from the one in the URL. Make them the same."));
        }
        for (name, text) in options::pairs(&self.target.options) {
            if let Err(notice) = options.set(&name, &text) {
                mistakes.push(Mistake::new(&["options".into(), name], notice.message));
            }
        }
        (options, mistakes)
    }

    pub fn refuse(&self, mistakes: &[Mistake]) -> Refusal {
        let locate = |mistake: &Mistake| Located {
            line: self.line_of(&mistake.path),
            message: format!("{}: {}", mistake.path.join("."), mistake.advice),
        };
        let mut located: Vec<_> = mistakes.iter().map(locate).collect();
        located.sort_by_key(|mistake| mistake.line);
        refusal(located, ", ")
    }

    /// The line of the deepest key of a path that the file has.
    fn line_of(&self, path: &[String]) -> Option<usize> {
        let text = self.toml?;
        let document = DeTable::parse(text).ok()?;
        let (mut table, mut line) = (Some(document.get_ref()), None);
        for name in path {
            let Some((key, value)) = table.and_then(|table| table.get_key_value(name.as_str())) else {
                break;
            };
            (table, line) = (value.get_ref().as_table(), Some(line_at(text, key.span().start)));
        }
        line
    }
}

/// `joint` follows a line's number.
fn refusal(mistakes: Vec<Located>, joint: &str) -> Refusal {
    let lines = mistakes.iter().map(|Located { line, message }| match line {
        Some(line) => format!("Line {line}{joint}{message}"),
        None => message.clone(),
    });
    let problem = Problem::new(Code::InvalidTarget, lines.collect::<Vec<_>>().join("\n"));
    Refusal(Problem { mistakes: mistakes.into(), ..problem })
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Serde lists the names that it expected, each in backticks after the one that it found.
fn with_nearest(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let near = names.next().filter(|_| message.starts_with("unknown ")).map(|found| suggestion(found, names));
    format!("{}.{}", message.trim_end(), near.unwrap_or_default())
}
