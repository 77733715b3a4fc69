//! Whether the store, the inbox and a target's store for attachments can be used.

use std::path::Path;
use std::time::Duration;

use lifecycle::causes;
use store::probe::{self, Trouble};

use super::DoctorArgs;
use super::finding::{Check, Code, Finding, Fix, no_answer};
use super::quote::word;
use super::settings::given;

pub async fn originals(args: &DoctorArgs) -> Finding {
    let Some(url) = given(&args.store_url) else {
        return Check::Store.skipped("LONGSHORE_STORE_URL is not set. Ingest and the coordinator need it.");
    };
    let finding = judge(Check::Store, "The store", args.timeout, probe::originals(url)).await;
    finding.unwrap_or_else(|| Check::Store.ok("An object was written, read and deleted."))
}

pub async fn inbox(args: &DoctorArgs) -> Finding {
    let Some(url) = given(&args.inbox_url) else {
        return Check::Inbox.skipped("LONGSHORE_INBOX_URL is not set.");
    };
    let finding = judge(Check::Inbox, "The inbox", args.timeout, probe::inbox(url)).await;
    finding.unwrap_or_else(|| Check::Inbox.ok("It can be read."))
}

pub async fn attachments(url: &str, patience: Duration) -> Option<Finding> {
    judge(Check::Targets, "The store for attachments", patience, probe::attachments(url)).await
}

async fn judge(
    check: Check,
    what: &str,
    patience: Duration,
    probing: impl Future<Output = Result<(), Trouble>>,
) -> Option<Finding> {
    let Ok(outcome) = tokio::time::timeout(patience, probing).await else {
        let how = "Check its mount or, for a bucket, where it is looked for";
        let fix = Fix::shell(how, ["export AWS_REGION=REGION AWS_ENDPOINT=URL"]);
        let message = format!("{what} is out of reach: {}.", no_answer(patience));
        return Some(check.broken(Code::Unreachable, message, fix));
    };
    let is_inbox = check == Check::Inbox;
    let shown = |path: &Path| word(&path.to_string_lossy());
    Some(match outcome.err()? {
        Trouble::Url => {
            let (variable, folder) =
                if is_inbox { ("LONGSHORE_INBOX_URL", "inbox") } else { ("LONGSHORE_STORE_URL", "store") };
            let how =
                "Write it as s3://bucket/prefix, with credentials in the AWS_ variables, or as a directory";
            let fix = Fix::setting(how, variable, &format!("file:///var/lib/longshore/{folder}"));
            check.broken(Code::InvalidUrl, format!("{what} has a URL that cannot be read."), fix)
        }
        // A store is made on first use, but may be a volume that is not mounted.
        Trouble::Missing(path) => check.broken_if(
            is_inbox,
            Code::NoDirectory,
            format!("{what} is {}, which does not exist.", path.display()),
            Fix::shell("Mount it, or make it", [format!("mkdir -p {}", shown(&path))]),
        ),
        Trouble::InTheWay(path) => check.broken(
            Code::NotADirectory,
            format!("{what} needs a directory at {}, which is a file.", path.display()),
            Fix::shell("Correct its URL, or move the file", [format!("mv -n {0} {0}.moved", shown(&path))]),
        ),
        Trouble::Link(path) => check.warning(
            Code::LinkedFolder,
            format!("{} is a symbolic link, so that client's sources are refused.", path.display()),
            Fix::shell(
                "Mount the folder there, or put a copy in the link's place",
                [format!("mv -n {0} {0}.link && cp -RH {0}.link {0} && rm {0}.link", shown(&path))],
            ),
        ),
        Trouble::Directory { path, cause } => {
            let (path_word, message) =
                (shown(&path), format!("{what} cannot use {}: {}.", path.display(), causes(&*cause)));
            let how = "Unless its disk is full or read-only, run as the user that runs Longshore";
            // It only adds a right: the directory may be shared, or be read by a web server.
            let rights = if is_inbox { r#"-R -m "u:$(id -u):rX""# } else { r#"-m "u:$(id -u):rwx""# };
            let command = format!("sudo mkdir -p {path_word} && sudo setfacl {rights} {path_word}");
            check.broken(Code::DirectoryUnusable, message, Fix::shell(how, [command]))
        }
        Trouble::MissingIsDenied => check.warning(
            Code::MissingIsDenied,
            format!(
                "{what} answers 403 for a missing object, which then cannot be told from a forbidden one."
            ),
            grant("s3:ListBucket on the bucket, with no condition, and s3:GetObject on its objects"),
        ),
        Trouble::AbortIsDenied => check.warning(
            Code::AbortIsDenied,
            format!("{what} keeps the parts of an upload that breaks off, as Longshore may not abort it."),
            grant("s3:AbortMultipartUpload on the bucket's objects"),
        ),
        Trouble::Bucket { action, cause } => {
            let rights = if is_inbox { "list and get" } else { "list, put, get and delete" };
            let how =
                format!("See that the bucket exists, and give credentials that may {rights} its objects");
            let command = "export AWS_REGION=REGION AWS_ACCESS_KEY_ID=ID AWS_SECRET_ACCESS_KEY=SECRET";
            let message = format!("{what} failed to {action}: {cause}.");
            check.broken(Code::BucketUnusable, message, Fix::shell(how, [command]))
        }
    })
}

fn grant(rights: &str) -> Fix {
    let command =
        "aws iam put-role-policy --role-name ROLE --policy-name longshore --policy-document file://POLICY";
    Fix::shell(format!("Allow {rights}. docs/storage.md has a policy"), [command])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::finding::Verdict;

    #[tokio::test]
    async fn a_closed_directory_keeps_its_owner_and_its_other_readers() {
        let cause = std::io::Error::from(std::io::ErrorKind::PermissionDenied).into();
        let probing = async { Err(Trouble::Directory { path: "/srv/www".into(), cause }) };
        let finding = judge(Check::Targets, "It", Duration::from_secs(60), probing).await.unwrap();
        let Verdict::Broken { fix, .. } = finding.verdict else { panic!("{finding:?}") };
        assert_eq!(fix.commands, [r#"sudo mkdir -p /srv/www && sudo setfacl -m "u:$(id -u):rwx" /srv/www"#]);
    }
}
