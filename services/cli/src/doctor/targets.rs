//! Whether each target still fits the catalog, and has the grants and indexes that it needs.

use model::names::shown;
use model::target::Target;
use tables::resolve::Advice;

use super::connection::{Asked, Database, found};
use super::finding::{Check, Code, Finding, Fix};
use super::quote::word;
use super::review::{Flaw, review};
use super::stores;

pub async fn stored(database: &mut Database) -> Asked<Vec<Finding>> {
    let check = Check::Targets;
    let summaries = database.ask(check, ledger::targets::list).await?;
    let mut findings = Vec::new();
    for name in summaries.iter().map(|summary| &summary.name) {
        let reading =
            database.ask(check, async |connection| match ledger::targets::get(connection, name).await {
                Err(sqlx::Error::Decode(cause)) => Ok(Err(cause)),
                read => read.map(Ok),
            });
        let about_it = match reading.await {
            Ok(Ok(Some(stored))) => match stored
                .target
                .files
                .values()
                .find(|own| summaries.iter().all(|other| other.name != **own))
            {
                Some(missing) => {
                    let message = format!("Its [files] name target {}, which is not stored.", shown(missing));
                    vec![check.broken(Code::Target(model::Code::InvalidTarget), message, edit(name))]
                }
                None => found(examine(database, check, &stored.target, &edit(name)).await),
            },
            Ok(Ok(None)) => Vec::new(),
            Ok(Err(cause)) => {
                let how = "Apply its file again, or be rid of it with `longshore target delete`";
                let fix = Fix::shell(how, ["longshore target apply FILE"]);
                vec![check.broken(Code::UnreadableTarget, format!("It cannot be read: {cause}."), fix)]
            }
            Err(finding) => vec![finding],
        };
        findings.extend(about_it.into_iter().map(|finding| finding.about(name)));
    }
    Ok(check.or_ok(findings, "None is stored."))
}

pub async fn table(database: &mut Database, name: &str) -> Vec<Finding> {
    let rename = Fix::shell("Give the table's name", ["longshore doctor --table SCHEMA.TABLE"]);
    let findings = examine(database, Check::Tables, &Target::inferred(name.to_owned(), name), &rename).await;
    found(findings).into_iter().map(|finding| finding.about(name)).collect()
}

/// `change` is the fix where no SQL would do.
async fn examine(
    database: &mut Database,
    check: Check,
    target: &Target,
    change: &Fix,
) -> Asked<Vec<Finding>> {
    let review = database.ask(check, async |connection| review(connection, target).await).await?;
    let finding = |Flaw { code, is_fatal, advice: Advice { message, statements } }| {
        let how = match statements.first() {
            Some(first) if first.starts_with("CREATE") && first.contains("INDEX") => {
                "As the table's owner; on a busy table, add CONCURRENTLY after INDEX"
            }
            _ => "As the owner, or an administrator of the database",
        };
        let fix = if statements.is_empty() { change.clone() } else { Fix::sql(how, statements) };
        check.broken_if(is_fatal, Code::Target(code), message, fix)
    };
    let mut findings: Vec<_> = review.flaws.into_iter().map(finding).collect();
    if let Some(attachments) = &review.attachments {
        findings.extend(stores::attachments(&attachments.store, database.patience).await);
    }
    Ok(check.or_ok(findings, "It fits the catalog, and has its grants and indexes."))
}

fn edit(name: &str) -> Fix {
    // A name may start with a dash.
    let dashes = if name.starts_with('-') { "-- " } else { "" };
    Fix::shell(
        "Change the database to fit the target, or correct the target's file and apply it. Without the file",
        [
            // Not under its own name, which would overwrite the very file that it came from.
            r#"copy="$(mktemp -d)/target.toml""#,
            &format!(r#"longshore target show {dashes}{} > "$copy""#, word(name)),
            r#"${EDITOR:-vi} "$copy""#,
            r#"longshore target apply "$copy""#,
        ],
    )
}
