//! A target's `role` and `[settings]`.

use model::names::{shown, suggestion};
use postgres::Fault;
use postgres::fault::refusal;
use serde_json::Value;

use super::findings::{Advice, Mistake};
use super::resolver::{Resolver, text_of, under};
use crate::actor;
use crate::sql::quote;

/// PostgreSQL's own settings that bear on neither Longshore's timeouts, plans and durability, nor how names and
/// values are read.
const HARMLESS: [&str; 5] = [
    "default_text_search_config",
    "default_toast_compression",
    "gin_pending_list_limit",
    "hash_mem_multiplier",
    "work_mem",
];

impl Resolver<'_> {
    pub(super) async fn actor(&mut self) -> sqlx::Result<()> {
        for (name, value) in &self.target.settings {
            self.setting(name, value).await?;
        }
        match &self.target.role {
            Some(role) => self.role(role).await,
            None => Ok(()),
        }
    }

    async fn role(&mut self, given: &str) -> sqlx::Result<()> {
        let path = ["role".to_owned()];
        let query = sqlx::query_as("select session_user::text, array(select rolname::text from pg_roles)");
        let (login, roles): (String, Vec<String>) = query.fetch_one(&mut *self.connection).await?;
        let spellings = [given.to_owned(), given.to_ascii_lowercase()];
        let Some(role) = spellings.into_iter().find(|role| roles.contains(role)) else {
            // Other roles' names are for the target's author, not for whoever imports.
            let near = suggestion(given, roles.iter().map(String::as_str).filter(|_| self.params.is_none()));
            let message = format!("There is no role {}.{near} Correct its name, or make it.", shown(given));
            self.mistake(&path, Advice::run(message, [format!("CREATE ROLE {};", quote(given))]));
            return Ok(());
        };
        if self.try_setting("role", &role).await?.is_some() {
            let (role, login) = (quote(&role), quote(&login));
            let message = format!("Longshore's login cannot act as {role}.");
            self.mistake(&path, Advice::run(message, [format!("GRANT {role} TO {login};")]));
        } else {
            self.plan.actor.role = Some(role);
            actor::leave(self.connection, &self.plan.actor).await?;
        }
        Ok(())
    }

    async fn setting(&mut self, name: &str, value: &Value) -> sqlx::Result<()> {
        let (path, param) = (under(&[], &["settings", name]), value.get("param"));
        let constant = value.get("value").unwrap_or(value);
        let is_single = !(constant.is_object() || constant.is_array() || constant.is_null());
        if param.is_none() && !is_single {
            let message = "Give a single value or a param, with the name in quotes: \"app.user_id\" = { param = \"user_id\" }.";
            self.mistake(&path, message);
            return Ok(());
        }
        if !name.contains('.') && !HARMLESS.contains(&name.to_ascii_lowercase().as_str()) {
            let message = format!(
                "A target cannot set {}, as that could undo Longshore's own settings. \
                 Give a name with a dot, such as \"app.user_id\", or one of {}.",
                shown(name),
                HARMLESS.join(", ")
            );
            self.mistake(&path, message);
            return Ok(());
        }
        let text = match param {
            Some(param) => self.param(&path, &text_of(param)),
            None => Some(text_of(constant)),
        };
        // With no request yet, the name can still be tried.
        let Some(text) = text.or_else(|| name.contains('.').then(String::new)) else { return Ok(()) };
        match self.try_setting(name, &text).await? {
            None => self.plan.actor.settings.push((name.to_owned(), text)),
            Some(cause) => {
                let message =
                    format!("Setting {} is refused: {cause}. Correct its name or value.", shown(name));
                let is_params = param.is_some() && self.params.is_some();
                self.mistakes.push(Mistake { is_params, ..Mistake::new(&path, message) });
            }
        }
        Ok(())
    }

    /// Sets it for this transaction, or gives the server's reason for refusing.
    async fn try_setting(&mut self, name: &str, value: &str) -> sqlx::Result<Option<String>> {
        sqlx::raw_sql("SAVEPOINT setting").execute(&mut *self.connection).await?;
        let outcome = actor::set(self.connection, &[(name.to_owned(), value.to_owned())]).await;
        let (cause, end) = match outcome {
            Ok(()) => (None, "RELEASE setting"),
            Err(error) => match (Fault::of(&error), refusal(&error)) {
                (Fault::Import(_), Some(refusal)) => {
                    (Some(refusal.message().to_owned()), "ROLLBACK TO setting; RELEASE setting")
                }
                _ => return Err(error),
            },
        };
        sqlx::raw_sql(end).execute(&mut *self.connection).await?;
        Ok(cause)
    }
}
