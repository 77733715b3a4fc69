//! A stack with logins of its own, and `doctor`'s view of it.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::Path;
use std::process::Command;

use longshore_tests::{ADMIN_TOKEN, Outcome, Servers, Session, Stack};
use reqwest::Url;
use serde_json::Value;

use crate::manual::Page;

/// Of both logins.
pub const PASSWORD: &str = "correct-horse-7480";
const ROLES: [&str; 3] = ["owner", "app", "role"];

/// In its SQL, `$owner`, `$app` and `$role` stand for its roles, and `$database` for its database.
pub struct Site {
    stack: Stack,
    /// Settings, over those of the stack.
    pub env: BTreeMap<&'static str, String>,
    // After the stack: a role can go only once its database has.
    _roles: Roles,
}

struct Roles {
    prefix: String,
    server: String,
}

impl Drop for Roles {
    fn drop(&mut self) {
        let drop_roles = ROLES.map(|role| format!("drop role if exists {}_{role}", self.prefix)).join(";");
        if let Err(error) = Session::open(&self.server).and_then(|mut session| session.try_sql(&drop_roles)) {
            eprintln!("the roles of {} are left behind: {error}", self.prefix);
        }
    }
}

impl Deref for Site {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.stack
    }
}

impl Site {
    /// Not migrated, and with no roles yet.
    pub fn on(servers: Servers) -> Self {
        // A pooler would not know these logins.
        let stack = Stack::on(Servers { pooler_url: None, ..servers });
        let roles = Roles { prefix: stack.name.clone(), server: stack.servers.database_url.clone() };
        Self { stack, env: BTreeMap::new(), _roles: roles }
    }

    pub fn empty() -> Self {
        Self::on(Servers::shared())
    }

    /// Set up and migrated as the manual says, in a database that grants nothing by default. It runs as `$app`.
    pub fn least(schema: &str) -> Self {
        let mut site = Self::empty();
        site.run("revoke all on database $database from public; revoke all on schema public from public");
        site.run(&documented("sql", "CREATE ROLE longshore_owner"));
        site.run(
            "create role $role; alter default privileges revoke execute on functions from public;
             alter default privileges for role $owner revoke execute on functions from public",
        );
        site.log_in_as("owner");
        site.longshore(&["migrate"]).assert_code(0);
        site.log_in_as("app");
        site.run(schema);
        site
    }

    pub fn log_in_as(&mut self, role: &str) {
        let mut url = self.database_url();
        url.set_username(&format!("{}_{role}", self.name)).unwrap();
        url.set_password(Some(PASSWORD)).unwrap();
        self.env.insert("LONGSHORE_DATABASE_URL", url.into());
    }

    pub fn spell(&self, text: &str) -> String {
        let text = text.replace("$database", &self.name);
        ROLES
            .iter()
            .fold(text, |text, role| text.replace(&format!("${role}"), &format!("{}_{role}", self.name)))
    }

    /// As a superuser.
    #[track_caller]
    pub fn run(&self, sql: &str) {
        self.sql(&self.spell(sql));
    }

    pub fn start(&self, roles: &str) {
        self.serve(roles, &self.env.iter().map(|(name, value)| (*name, value.as_str())).collect::<Vec<_>>());
    }

    /// With no server.
    pub fn longshore(&self, args: &[&str]) -> Outcome {
        let mut command = self.command(args);
        command.envs(&self.env);
        Outcome::of(command, b"")
    }

    pub fn apply(&self, name: &str, rest: &str) {
        self.file("target.toml", self.spell(&format!("name = '{name}'\n{rest}")));
        self.cli(&["target", "apply", "target.toml"]).assert_code(0);
    }

    /// A script, with the site's settings and `longshore` on its path.
    pub fn shell(&self, script: &str) -> Command {
        let (like, mut shell) = (self.client_command(&[]), Command::new("bash"));
        let directory = Path::new(like.get_program()).parent().unwrap().display();
        shell.args(["-ec", script]).current_dir(like.get_current_dir().unwrap()).env_clear();
        shell.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?)))).envs(&self.env);
        shell.env("PATH", format!("{directory}:{}", std::env::var("PATH").unwrap()));
        shell
    }

    /// Runs `before`, then `doctor` in the same shell.
    pub fn doctor_after(&self, before: &str, flags: &str) -> Report {
        let script = format!("{{ :\n{before}\n}} >&2\nlongshore doctor --json {flags}");
        let outcome = Outcome::of(self.shell(&script), b"");
        let of_servers = [&self.servers.database_url, &self.servers.amqp_url].map(|url| password_in(url));
        for secret in [PASSWORD, ADMIN_TOKEN, &of_servers[0], &of_servers[1]] {
            assert!(!outcome.text().contains(secret), "a secret is shown: {outcome:#?}");
        }
        let report = outcome.json();
        assert_eq!(outcome.code, Some(i32::from(report["broken"] != 0)), "{outcome:#?}");
        Report(report["findings"].as_array().unwrap().clone())
    }

    pub fn doctor(&self) -> Report {
        self.doctor_after("", "")
    }

    /// Runs a finding's fix as it is printed, and gives what is left.
    #[track_caller]
    pub fn follow(&self, finding: &Value, flags: &str) -> Report {
        if finding["fix"]["language"] == "shell" {
            return self
                .doctor_after(&script(finding).replace(":PASSWORD@", &format!(":{PASSWORD}@")), flags);
        }
        let mut session = self.session();
        commands(finding).iter().for_each(|statement| drop(session.sql(statement)));
        self.doctor_after("", flags)
    }

    /// There is a finding such as `broken schema schema_missing`, and its fix removes it.
    #[track_caller]
    pub fn mend(&self, what: &str) -> Report {
        let finding = self.doctor().find(what);
        let after = self.follow(&finding, "");
        assert!(!after.0.contains(&finding), "it is still there: {finding}");
        after
    }
}

#[derive(Debug)]
pub struct Report(pub Vec<Value>);

fn label(finding: &Value) -> String {
    ["status", "check", "code"].iter().filter_map(|key| finding[key].as_str()).collect::<Vec<_>>().join(" ")
}

impl Report {
    pub fn has(&self, what: &str) -> bool {
        self.0.iter().any(|finding| label(finding) == what)
    }

    #[track_caller]
    pub fn find(&self, what: &str) -> Value {
        let found = self.0.iter().find(|finding| label(finding) == what);
        found.unwrap_or_else(|| panic!("no {what} in {:#}", Value::from(self.0.clone()))).clone()
    }

    /// All that a check has to say is that it is well.
    #[track_caller]
    pub fn assert_ok(&self, check: &str) -> &Self {
        self.find(&format!("ok {check}"));
        // The tests' servers run without fsync.
        let is_amiss = |finding: &&Value| finding["status"] != "ok" && !message(finding).starts_with("fsync");
        let amiss: Vec<_> =
            self.0.iter().filter(|finding| finding["check"] == check).filter(is_amiss).collect();
        assert!(amiss.is_empty(), "{amiss:#?}");
        self
    }
}

pub fn message(finding: &Value) -> &str {
    finding["message"].as_str().unwrap()
}

pub fn commands(finding: &Value) -> Vec<&str> {
    finding["fix"]["commands"].as_array().unwrap().iter().map(|command| command.as_str().unwrap()).collect()
}

pub fn script(finding: &Value) -> String {
    commands(finding).join("\n")
}

pub fn password_in(url: &str) -> String {
    Url::parse(url).unwrap().password().unwrap().to_owned()
}

/// The block of docs/security.md that holds these words, with a site's names in place of the manual's.
pub fn documented(language: &str, words: &str) -> String {
    let page = Page::read("docs/security.md");
    let block = page.block(language, words);
    let block = block.replace("longshore_owner", "$owner").replace("longshore_app", "$app");
    block.replace("importer", "$role").replace("shop", "$database").replace("change-me", PASSWORD)
}
