//! Whether each target still fits the catalog, and has the grants and indexes that it needs.

use model::target::Target;
use tables::resolve::review::{Flaw, review};

use super::database::Database;
use super::finding::{Check, Finding, Fix};
use super::quote::word;
use super::stores;

pub async fn stored(database: &mut Database) -> Vec<Finding> {
    let check = Check::Targets;
    let summaries = match database.ask(check, ledger::targets::list).await {
        Ok(summaries) => summaries,
        Err(finding) => return vec![*finding],
    };
    let mut findings = Vec::new();
    for name in summaries.iter().map(|summary| &summary.name) {
        let reading =
            database.ask(check, async |connection| match ledger::targets::get(connection, name).await {
                Err(sqlx::Error::Decode(cause)) => Ok(Err(cause)),
                read => read.map(Ok),
            });
        let found = match reading.await {
            Ok(Ok(Some(stored))) => examine(database, check, &stored.target, &edit(name)).await,
            Ok(Ok(None)) => Vec::new(),
            Ok(Err(cause)) => {
                // Only a valid name is looked up, and that holds no quote.
                let forget = format!("UPDATE longshore.targets SET definition = NULL WHERE name = '{name}';");
                let fix = Fix::sql("Forget it, then apply its file again", [forget]);
                vec![check.broken("unreadable_target", format!("It cannot be read: {cause}."), fix)]
            }
            Err(finding) => vec![*finding],
        };
        findings.extend(found.into_iter().map(|finding| finding.about(name)));
    }
    check.or_ok(findings, "None is stored.")
}

pub async fn table(database: &mut Database, name: &str) -> Vec<Finding> {
    let rename = Fix::shell("Give the table's name", ["longshore doctor --table SCHEMA.TABLE".to_owned()]);
    let findings = examine(database, Check::Tables, &Target::inferred(name.to_owned(), name), &rename).await;
    findings.into_iter().map(|finding| finding.about(name)).collect()
}

/// `change` is the fix where no SQL would do.
async fn examine(database: &mut Database, check: Check, target: &Target, change: &Fix) -> Vec<Finding> {
    let review = match database.ask(check, async |connection| review(connection, target).await).await {
        Ok(review) => review,
        Err(finding) => return vec![*finding],
    };
    let finding = |Flaw { code, is_fatal, message, statements }| {
        let how = match statements.first() {
            Some(first) if first.starts_with("CREATE") && first.contains("INDEX") => {
                "As the table's owner; on a busy table, add CONCURRENTLY after INDEX"
            }
            _ => "As the owner, or an administrator of the database",
        };
        let fix = if statements.is_empty() { change.clone() } else { Fix::sql(how, statements) };
        check.broken_if(is_fatal, &code, message, fix)
    };
    let mut findings: Vec<_> = review.flaws.into_iter().map(finding).collect();
    if let Some(attachments) = &review.attachments {
        findings.extend(stores::attachments(&attachments.store, database.patience).await);
    }
    check.or_ok(findings, "It fits the catalog, and has its grants and indexes.")
}

fn edit(name: &str) -> Fix {
    // A name may start with a dash.
    let (file, dashes) = (word(&format!("./{name}.toml")), if name.starts_with('-') { "-- " } else { "" });
    Fix::shell(
        "Change the database to fit the target, or the target to fit the database",
        [
            format!("longshore target show {dashes}{} > {file}", word(name)),
            format!("${{EDITOR:-vi}} {file}"),
            format!("longshore target apply {file}"),
        ],
    )
}
