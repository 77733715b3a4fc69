//! A random target, and what its rules make of a random record.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

pub const SCHEMA: &str = "
    create table items (code text not null, nth int not null default 1, a text, b text, share int, version int,
                        touched timestamptz, gone timestamptz);
    create unique index on items (lower(code), nth);";
pub const HEADER: &str = "code,a,b,parts,version,kind\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Always,
    Never,
    IfNull,
}

pub struct TextRule {
    trim: Option<bool>,
    keeps_blanks: Option<bool>,
    translates: bool,
    has_default: bool,
    pub update: Update,
}

pub struct Rules {
    trim: bool,
    keeps_blanks: bool,
    filters: bool,
    pub newer: bool,
    pub occurrence: bool,
    pub soft_delete: bool,
    pub texts: [TextRule; 2],
}

#[derive(Clone, PartialEq)]
pub enum Value {
    /// With what a new row takes.
    Absent(Option<String>),
    Given(Option<String>),
}

pub struct Record {
    pub code: &'static str,
    texts: [&'static str; 2],
    parts: &'static str,
    version: &'static str,
    kind: &'static str,
}

impl Record {
    pub fn random(random: &mut StdRng) -> Self {
        let mut pick = |fields: &[&'static str]| *fields.choose(random).unwrap();
        let texts = ["x", "y", " x ", "", "\"\"", " ", "NA", "none"];
        Self {
            code: pick(&["p", "P", "q", "Q", "r", "s", "t"]),
            texts: [pick(&texts), pick(&texts)],
            parts: pick(&["1", "1", "2", "3", "3", "4", "", "0", "many"]),
            version: pick(&["1", "2", "2", "3", "3", "10", "-1", ""]),
            kind: pick(&["real", "real", "real", "test"]),
        }
    }

    pub fn sound() -> Self {
        Self { code: "z", texts: ["x", "y"], parts: "1", version: "1", kind: "real" }
    }

    pub fn line(&self) -> String {
        let Self { code, texts: [a, b], parts, version, kind } = self;
        format!("{code},{a},{b},{parts},{version},{kind}\n")
    }

    pub fn version(&self) -> Option<i32> {
        self.version.parse().ok()
    }
}

impl Rules {
    pub fn random(random: &mut StdRng) -> Self {
        let text = |random: &mut StdRng| TextRule {
            trim: random.random_bool(0.3).then(|| random.random()),
            keeps_blanks: random.random_bool(0.3).then(|| random.random()),
            translates: random.random(),
            has_default: random.random(),
            update: *[Update::Always, Update::Always, Update::Never, Update::IfNull].choose(random).unwrap(),
        };
        let repeats = random.random_range(0..3);
        Self {
            trim: random.random(),
            keeps_blanks: random.random(),
            filters: random.random(),
            newer: repeats == 1,
            occurrence: repeats == 2,
            soft_delete: random.random(),
            texts: [text(random), text(random)],
        }
    }

    pub fn toml(&self) -> String {
        let blank = |keeps| if keeps { "'keep'" } else { "'null'" };
        let mut lines = vec![
            "name = 't'\ntable = 'items'\nkey = ['code', 'nth']\nfields = { kind = {}, parts = { type = 'int' } }".to_owned(),
            format!("options = {{ null = 'NA', trim = {}, blank = {} }}", self.trim, blank(self.keeps_blanks)),
            "columns.share.sql = '12 / parts'\ncolumns.touched.now = 'change'".to_owned(),
            format!("columns.nth.{}", if self.occurrence { "occurrence = true" } else { "default = 1" }),
        ];
        lines.extend(self.filters.then(|| "filter = \"kind <> 'test'\"".to_owned()));
        lines.extend(self.newer.then(|| "newer = 'version'".to_owned()));
        lines.extend(self.soft_delete.then(|| "soft_delete = 'gone'".to_owned()));
        for (name, rule) in ["a", "b"].iter().zip(&self.texts) {
            let keys = [
                rule.trim.map(|trim| format!("trim = {trim}")),
                rule.keeps_blanks.map(|keeps| format!("blank = {}", blank(keeps))),
                rule.translates.then(|| "values = { x = 'ex', none = '' }".to_owned()),
                rule.has_default.then(|| "default = 'usual'".to_owned()),
                (rule.update == Update::Never).then(|| "update = 'never'".to_owned()),
                (rule.update == Update::IfNull).then(|| "update = 'if_null'".to_owned()),
            ];
            lines.extend(keys.into_iter().flatten().map(|key| format!("columns.{name}.{key}")));
        }
        lines.join("\n")
    }

    pub fn skips(&self, record: &Record) -> bool {
        self.filters && record.kind == "test"
    }

    /// For `a`, `b`, `share` and `version`. None if the record is rejected.
    pub fn values(&self, record: &Record) -> Option<[Value; 4]> {
        let blank = if self.keeps_blanks { Value::Absent(None) } else { Value::Given(None) };
        let share = match record.parts {
            "" => blank.clone(),
            parts => Value::Given(Some(12i32.checked_div(parts.parse().ok()?)?.to_string())),
        };
        let version = match record.version() {
            None if self.newer => return None,
            None => blank,
            Some(version) => Value::Given(Some(version.to_string())),
        };
        let [a, b] = [0, 1].map(|n| self.text(&self.texts[n], record.texts[n]));
        Some([a, b, share, version])
    }

    fn text(&self, rule: &TextRule, field: &str) -> Value {
        let (mut text, is_quoted) = (field.trim_matches('"'), field.starts_with('"'));
        if rule.trim.unwrap_or(self.trim) {
            text = text.trim();
        }
        let (text, is_quoted) = match text {
            "x" if rule.translates => ("ex", false),
            "none" if rule.translates => ("", false),
            _ => (text, is_quoted),
        };
        let default = rule.has_default.then(|| "usual".to_owned());
        match text {
            "NA" => Value::Given(None),
            "" if rule.keeps_blanks.unwrap_or(self.keeps_blanks) => Value::Absent(default),
            "" => Value::Given(default.or(is_quoted.then(String::new))),
            _ => Value::Given(Some(text.to_owned())),
        }
    }
}
