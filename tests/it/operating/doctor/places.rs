//! The store, the inbox and the admin's token.

use std::fs;
use std::net::TcpListener;

use super::site::Site;

#[test]
fn the_store_is_left_as_it_was_found() {
    let mut site = Site::empty();
    site.doctor().assert_ok("store");
    assert_eq!(fs::read_dir(site.store()).unwrap().count(), 0);

    let odd = site.file("it's $(a) b", "");
    site.env.insert("LONGSHORE_STORE_URL", format!("file://{}/store", odd.display()));
    site.mend("broken store not_a_directory");
    assert!(!odd.exists(), "doctor has made the directory");
    site.mend("warning store no_directory").assert_ok("store");

    fs::write(odd.join("store/originals"), "").unwrap();
    site.mend("broken store not_a_directory").assert_ok("store");
}

#[test]
fn a_bucket_that_never_answers_is_given_up_on() {
    let mut site = Site::empty();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    site.env.insert("AWS_ENDPOINT", format!("http://{}", silent.local_addr().unwrap()));
    for (name, value) in [
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "id"),
        ("AWS_SECRET_ACCESS_KEY", super::site::PASSWORD),
        ("LONGSHORE_STORE_URL", "s3://bucket/store"),
        ("LONGSHORE_INBOX_URL", "s3://bucket/inbox"),
    ] {
        site.env.insert(name, value.to_owned());
    }
    let report = site.doctor_after("", "--timeout 2s");
    report.find("broken store unreachable");
    report.find("broken inbox unreachable");
}

#[test]
#[ignore = "needs deploy/local/test-s3"]
fn s3_credentials_are_tried_on_the_bucket() {
    let mut site = Site::empty();
    let secret = std::env::var("LONGSHORE_TEST_S3_SECRET").unwrap();
    let bucket = format!("s3://longshore/{}", site.name);
    site.env.insert("AWS_ENDPOINT", std::env::var("LONGSHORE_TEST_S3_URL").unwrap());
    site.env.extend(["LONGSHORE_STORE_URL", "LONGSHORE_INBOX_URL"].map(|name| (name, bucket.clone())));
    for (name, value) in [
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "longshore"),
        ("AWS_SECRET_ACCESS_KEY", super::site::PASSWORD),
    ] {
        site.env.insert(name, value.to_owned());
    }
    let report = site.doctor();
    report.find("broken inbox bucket_unusable");
    let fix = super::site::script(&report.find("broken store bucket_unusable"));
    let fix = fix.replace("=REGION", "=us-east-1").replace("=ID", "=longshore");
    site.doctor_after(&fix.replace("=SECRET", &format!("={secret}")), "")
        .assert_ok("store")
        .assert_ok("inbox");
}

#[test]
fn the_inbox_needs_real_folders() {
    let mut site = Site::empty();
    let inbox = site.store().with_file_name("inbox");
    site.env.insert("LONGSHORE_INBOX_URL", format!("file://{}", inbox.display()));
    site.mend("broken inbox no_directory").assert_ok("inbox");

    fs::write(site.store().join("a.csv"), "id").unwrap();
    std::os::unix::fs::symlink(site.store(), inbox.join("acme")).unwrap();
    site.mend("warning inbox linked_folder").assert_ok("inbox");
    assert!(inbox.join("acme/a.csv").is_file());
}

#[test]
fn a_short_token_is_replaced() {
    let mut site = Site::empty();
    site.env.insert("LONGSHORE_ADMIN_TOKEN", "admin".to_owned());
    site.mend("warning token weak_token").assert_ok("token");
}
