//! A bucket's 403: what passes is waited out, and what lasts ends with its cause.

use longshore_tests::{Response, Stack, assert_counts, assert_failed, until};
use reqwest::multipart::Form;

use super::mock_bucket::MockBucket;
use super::requester::{Requester, source, start};
use crate::watch::{ALL_ROLES, QUICK_POLL};
use crate::{PEOPLE, people};

const IN_BUCKET: (&str, &str) = ("LONGSHORE_STORE_URL", "s3://bucket/store");

#[test]
fn an_import_waits_out_a_denial_of_all_originals_and_fails_if_only_its_own_is_denied() {
    let (stack, bucket) = (Stack::migrated(PEOPLE), MockBucket::start());
    stack.serve(ALL_ROLES, &bucket.env(&[IN_BUCKET, QUICK_POLL]));
    bucket.refuse(Some(("GET", "AccessDenied")));
    let lost = stack.submit("table=people", people(1));
    let until_told =
        |words: &str| until(words, || stack.import(&lost)["waiting"].to_string().contains(words));
    until_told("s3:GetObject");
    bucket.refuse(Some(("GET", "InvalidAccessKeyId")));
    until_told("credentials");

    bucket.state().objects.clear();
    let kept = stack.submit("table=people", people(2));
    bucket.refuse(None);
    assert_failed(&stack.wait(&lost), &["s3:ListBucket", "LONGSHORE_STORE_URL"]);
    assert_counts(&stack.wait(&kept), &[("inserted", 2)]);
    stack.get(&format!("/v1/imports/{lost}/original")).assert_status(410);
    assert_eq!(bucket.state().objects.len(), 1, "a trial object is left");

    // An empty original has no first byte to try.
    let empty = stack.submit("table=people", "");
    stack.wait(&empty);
    assert_eq!(stack.get(&format!("/v1/imports/{empty}/original")).assert_status(200).text(), "");
}

#[test]
fn attachments_and_sources_outlast_a_passing_denial_and_end_on_a_lasting_one() {
    let bucket = MockBucket::start();
    let (stack, _) = start(&bucket.env(&[("LONGSHORE_INBOX_URL", "s3://bucket/inbox")]));
    stack.sql("create table items (id int primary key, photo text)");
    stack.target(
        "items",
        "name = 'items'\ntable = 'items'\nattachments.store = 's3://bucket/photos'\ncolumns.photo.attachment = true",
    );
    let attach = |content: &'static str| {
        let form = Form::new().text("file", "id,photo\n1,a\n").text("a", content);
        let accepted = Response::to(stack.request("POST", "/v1/imports?target=items").multipart(form));
        accepted.assert_status(202).json()["id"].as_str().unwrap().to_owned()
    };
    let client = Requester::client(&stack, "a");
    bucket.state().objects.insert("/bucket/inbox/a/people.csv".to_owned(), people(2).into());
    let deny_once = |ask: &mut dyn FnMut()| {
        bucket.refuse(Some(("/bucket", "AccessDenied")));
        ask();
        until("the bucket denies a request", || bucket.state().refused > 0);
        bucket.refuse(None);
    };

    let mut id = String::new();
    deny_once(&mut || id = attach("A"));
    assert_counts(&stack.wait(&id), &[("inserted", 1)]);
    deny_once(&mut || client.send("m1", source("people.csv")));
    assert_counts(&client.reply("m1").json(), &[("inserted", 2)]);

    bucket.refuse(Some(("/bucket/photos", "AccessDenied")));
    let id = attach("B");
    assert_eq!(client.ask("m2", source("missing.csv"))["code"], "source_unreadable");
    assert_failed(&stack.wait(&id), &["s3:PutObject"]);
}

#[test]
fn doctor_names_the_permission_that_a_bucket_lacks() {
    let (stack, bucket) = (Stack::migrated(""), MockBucket::start());
    for (refusal, permission) in
        [(None, "s3:ListBucket"), (Some(("uploadId", "AccessDenied")), "s3:AbortMultipartUpload")]
    {
        bucket.refuse(refusal);
        let report = stack.command(&["doctor"]).envs(bucket.env(&[IN_BUCKET])).output().unwrap().stdout;
        let report = String::from_utf8_lossy(&report);
        assert!(report.contains(permission), "{report}");
        assert!(bucket.state().objects.is_empty());
    }
}
