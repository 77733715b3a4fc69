//! All that is amiss with a stored target today: what resolving it finds, and what only shows later.

mod indexes;
mod login;

use model::Code;
use model::options::{self, Options};
use model::plan::Attachments;
use model::target::Target;
use sqlx::PgConnection;
use tables::resolve::{Advice, Grants, Mistake, Resolved, Warning, resolve, table_spellings};

#[derive(Debug)]
pub struct Flaw {
    pub code: Code,
    /// Whether imports fail until it is mended.
    pub is_fatal: bool,
    pub advice: Advice,
}

impl From<Warning> for Flaw {
    fn from(Warning { code, advice }: Warning) -> Self {
        Self { code, is_fatal: false, advice }
    }
}

impl From<Mistake> for Flaw {
    fn from(Mistake { path, mut advice, .. }: Mistake) -> Self {
        let is_grant = advice.statements.first().is_some_and(|first| first.starts_with("GRANT"));
        if !is_grant && path != ["table"] {
            advice.message = format!("{}: {}", path.join("."), advice.message);
        }
        Self { code: if is_grant { Code::MissingGrant } else { Code::InvalidTarget }, is_fatal: true, advice }
    }
}

pub struct Review {
    pub flaws: Vec<Flaw>,
    pub attachments: Option<Attachments>,
}

/// It writes nothing, but leaves settings in the transaction: roll that back.
pub async fn review(connection: &mut PgConnection, target: &Target) -> sqlx::Result<Review> {
    let login: String = sqlx::query_scalar("select current_user::text").fetch_one(&mut *connection).await?;
    let names = table_spellings(target);
    // No name can be looked up in a schema that is closed.
    if let Some(closed) = login::closed_schemas(connection, &login, &names).await? {
        return Ok(Review { flaws: vec![Flaw { is_fatal: true, ..closed.into() }], attachments: None });
    }
    let mut flaws: Vec<_> = indexes::invalid(connection, &names).await?.into_iter().map(Flaw::from).collect();
    let mut options = Options::default();
    for (name, text) in options::pairs(&target.options) {
        if let Err(notice) = options.set(&name, &text) {
            flaws.push(Mistake::new(&["options".into(), name], notice.message).into());
        }
    }

    // Resolving checks only a role's grants, so the login stands in where there is none.
    let writer = target.role.clone().unwrap_or_else(|| login.clone());
    let as_writer = Target { role: Some(writer), ..target.clone() };
    let mut outcome = resolve(connection, &as_writer, &options, None, Grants::Checked).await?;
    if let Err(mistakes) = &mut outcome {
        let is_only_role = mistakes.iter().all(|mistake| mistake.path == ["role"]);
        flaws.extend(mistakes.drain(..).map(Flaw::from));
        if is_only_role {
            outcome =
                resolve(connection, &Target { role: None, ..as_writer }, &options, None, Grants::Checked)
                    .await?;
        }
    }
    let Ok(Resolved { plan, mut warnings, .. }) = outcome else {
        return Ok(Review { flaws, attachments: None });
    };
    warnings.retain(|warning| target.role.is_some() || warning.code != Code::PoliciesBypassed);
    warnings.extend(plan.nodes.iter().filter_map(indexes::of_import_id));
    warnings.extend(login::sweep(connection, &login, &plan).await?);
    flaws.extend(warnings.into_iter().map(Flaw::from));
    Ok(Review { flaws, attachments: plan.attachments })
}
