//! The target's `[attachments]`, and the columns that use it.

use model::catalog::Kind;
use model::names::shown;
use model::plan::{Attachments, Fill};
use model::target::Child;
use url::Url;

use super::resolver::{Resolver, under};

impl Resolver<'_> {
    /// Notes the attachment columns of the node that was added last.
    pub(super) fn attachment_columns(&mut self, path: &[String], rule: &Child) {
        let node = self.plan.nodes.len() - 1;
        for (name, rule) in rule.columns.iter().filter(|(_, rule)| rule.attachment) {
            let (path, table) = (under(path, &["columns", name]), &self.plan.nodes[node].table);
            let Some(column) = table.find(name) else {
                continue;
            };
            let kind = table.columns[column].value_type.kind.clone();
            let is_field = matches!(self.plan.nodes[node].fills[column], Fill::Field(_));
            if !is_field || rule.lookup.is_some() || rule.truncate_bytes.is_some() {
                self.mistake(&path, "An attachment's field names a part. Keep only attachment and from.");
            }
            let Some(attachments) = &mut self.plan.attachments else {
                if self.target.attachments.is_none() {
                    self.mistake(
                        &path,
                        "Say where attachments go, as in attachments.store = \"s3://bucket\".",
                    );
                }
                continue;
            };
            attachments.columns.push((node, column));
            let longest = attachments.longest_key();
            let fits = |limit: Option<u32>| limit.is_none_or(|limit| limit as usize >= longest);
            if !matches!(kind, Kind::Text { limit, padded: false } if fits(limit)) {
                let message = format!(
                    "Column {} cannot hold an object's key. Make it text, or a varchar of {longest} or more.",
                    shown(name)
                );
                self.mistake(&path, message);
            }
        }
    }

    pub(super) fn attachment_store(&mut self) {
        let Some(rule) = &self.target.attachments else { return };
        match prefix(&rule.store) {
            Some(prefix) => {
                self.plan.attachments = Some(Attachments { store: rule.store.clone(), prefix, columns: Vec::new() })
            }
            None => self.mistake(
                &under(&[], &["attachments", "store"]),
                "Write the store as file:///directory or s3://bucket/prefix, with only letters, digits and - _ . / \
                 in the prefix. Keys and endpoints go in the AWS_ variables.",
            ),
        }
    }
}

/// What starts the keys in a store, if its URL is usable.
fn prefix(store: &str) -> Option<String> {
    let url = Url::parse(store).ok().filter(|url| url.query().is_none() && !store.contains('\0'))?;
    let path = url.path().trim_matches('/');
    let is_plain =
        path.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) && !path.contains("//");
    match url.scheme() {
        "file" => url.to_file_path().ok().map(|_| String::new()),
        "s3" if is_plain && url.host_str() == Some(url.authority()) => {
            Some(path.split_terminator('/').map(|folder| format!("{folder}/")).collect())
        }
        _ => None,
    }
}
