//! All that is amiss with a stored target today, for `doctor`: what resolving it finds, and what only shows later.

mod indexes;
mod login;
mod statements;

use model::Notice;
use model::attachments::Attachments;
use model::options::{self, Options};
use model::target::{Child, Target};
use sqlx::PgConnection;

use super::{Mistake, resolve};
use crate::catalog::spellings;

#[derive(Debug)]
pub struct Flaw {
    pub code: String,
    /// Whether imports fail until it is mended.
    pub is_fatal: bool,
    pub message: String,
    /// What mends it. Empty if the target itself must change.
    pub statements: Vec<String>,
}

impl Flaw {
    fn warning(code: &str, message: String, statements: Vec<String>) -> Self {
        Self { code: code.to_owned(), is_fatal: false, message, statements }
    }

    fn of_notice(notice: Notice) -> Self {
        let (message, statements) = statements::split_off(&notice.message);
        Self::warning(&notice.code, message, statements)
    }

    fn of_mistake(mistake: &Mistake) -> Self {
        let (message, statements) = statements::split_off(&mistake.message);
        let (code, message) = match statements.first() {
            Some(first) if first.starts_with("GRANT") => ("missing_grant", message),
            _ if mistake.path == ["table"] => ("invalid_target", message),
            _ => ("invalid_target", format!("{}: {message}", mistake.path.join("."))),
        };
        Self { code: code.to_owned(), is_fatal: true, message, statements }
    }
}

#[derive(Default)]
pub struct Review {
    pub flaws: Vec<Flaw>,
    pub attachments: Option<Attachments>,
}

/// It writes nothing, but leaves settings in the transaction: roll that back.
pub async fn review(connection: &mut PgConnection, target: &Target) -> sqlx::Result<Review> {
    let login: String = sqlx::query_scalar("select current_user::text").fetch_one(&mut *connection).await?;
    let names = table_spellings(target);
    // No name can be looked up in a schema that is closed.
    if let Some(flaw) = login::closed_schemas(connection, &login, &names).await? {
        return Ok(Review { flaws: vec![flaw], attachments: None });
    }
    let mut flaws = indexes::invalid(connection, &names).await?;
    let mut options = Options::default();
    for (name, text) in options::pairs(&target.options) {
        if let Err(notice) = options.set(&name, &text) {
            flaws.push(Flaw::of_mistake(&Mistake::new(&["options".into(), name], notice.message)));
        }
    }

    // Resolving checks only a role's grants, so the login stands in where there is none.
    let writer = target.role.clone().unwrap_or_else(|| login.clone());
    let as_writer = Target { role: Some(writer), ..target.clone() };
    let mut outcome = resolve(connection, &as_writer, &options, None).await?;
    if let Err(mistakes) = &outcome {
        flaws.extend(mistakes.iter().map(Flaw::of_mistake));
        if mistakes.iter().all(|mistake| mistake.path == ["role"]) {
            outcome = resolve(connection, &Target { role: None, ..as_writer }, &options, None).await?;
        }
    }
    let Ok(resolved) = outcome else { return Ok(Review { flaws, attachments: None }) };
    let is_meant = |notice: &Notice| target.role.is_some() || notice.code != "policies_bypassed";
    flaws.extend(resolved.warnings.into_iter().filter(is_meant).map(Flaw::of_notice));
    let plan = resolved.plan;
    flaws.extend(plan.nodes.iter().filter_map(indexes::of_import_id));
    flaws.extend(login::lookup_sequences(connection, &plan).await?);
    flaws.extend(login::sweep(connection, &login, &plan).await?);
    Ok(Review { flaws, attachments: plan.attachments })
}

/// All that the target's names of tables may mean, as SQL.
fn table_spellings(target: &Target) -> Vec<String> {
    let mut names = vec![&target.table];
    let mut children: Vec<&Child> = target.children.values().collect();
    while let Some(child) = children.pop() {
        names.push(&child.table);
        children.extend(child.children.values());
    }
    for lookup in target.lookups.values() {
        names.push(&lookup.table);
        names.extend(lookup.synonyms.iter().map(|synonyms| &synonyms.table));
    }
    // Not a table, but its schema must be open too.
    names.extend(&target.finalize);
    names.into_iter().flat_map(|name| spellings(name)).collect()
}
