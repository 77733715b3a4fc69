//! Attachments, in a directory and in a bucket. `deploy/local/test-s3` runs the tests named `s3_…`.

use std::io::Write;
use std::net::TcpStream;

use futures::TryStreamExt;
use longshore_tests::{Import, Response, Stack, assert_counts, assert_failed, block_on};
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt};
use reqwest::multipart::{Form, Part};

use super::buckets;
use super::clients::{Client, status_on};
use crate::retention::{files, purge};
use crate::watch::{ALL_ROLES, post};

const SCHEMA: &str = "create table items (id int primary key check (id > 0), photo text, source uuid);
    create table shots (item int references items, n int, photo text, primary key (item, n))";
pub const TWO: &str = "id,photo\n1,a.JPG\n2,../b\n";
pub const PARTS: [(&str, &str); 2] = [("a.JPG", "A"), ("../b", "B")];

fn send(stack: &Stack, query: &str, file: &str, parts: &[(&str, &str)]) -> Response {
    let parts = parts.iter().copied().chain([("file", file)]);
    let form = parts.fold(Form::new().percent_encode_noop(), |form, (name, content)| {
        form.part(name.to_owned(), Part::text(content.to_owned()))
    });
    Response::to(stack.request("POST", &format!("/v1/imports?target=items&{query}")).multipart(form))
}

fn id(import: &Import) -> &str {
    import["id"].as_str().unwrap()
}

fn ended(stack: &Stack, response: Response) -> Import {
    stack.wait(id(&response.assert_status(202).json()))
}

fn put_target(stack: &Stack, store: &str) {
    let target = format!(
        "name = 'items'\ntable = 'items'\nattachments.store = '{store}'
         columns = {{ photo = {{ attachment = true }}, source = {{ import_id = true }} }}
         [children.shots]\ntable = 'shots'\nkey = ['n']
         columns = {{ n = {{ ordinal = true }}, photo = {{ from = '.', attachment = true }} }}"
    );
    stack.target("items", &target);
}

pub struct Shop {
    pub stack: Stack,
    objects: Box<dyn ObjectStore>,
    prefix: String,
}

impl Shop {
    pub fn on_files(env: &[(&str, &str)]) -> Self {
        let stack = Stack::migrated(SCHEMA);
        stack.serve(ALL_ROLES, env);
        let directory = stack.store().with_file_name("photos");
        std::fs::create_dir(&directory).unwrap();
        put_target(&stack, &format!("file://{}", directory.display()));
        let objects = Box::new(LocalFileSystem::new_with_prefix(directory).unwrap());
        Self { stack, objects, prefix: String::new() }
    }

    /// Its originals are in the bucket too.
    fn on_s3() -> Self {
        let (stack, (bucket, env)) = (Stack::migrated(SCHEMA), buckets::real());
        let store = format!("s3://longshore/{}", stack.name);
        stack.serve(ALL_ROLES, &buckets::with(&env, &[("LONGSHORE_STORE_URL", &store)]));
        let prefix = format!("{}/photos", stack.name);
        put_target(&stack, &format!("s3://longshore/{prefix}"));
        Self { stack, objects: Box::new(bucket), prefix }
    }

    pub fn load(&self, query: &str, file: &str, parts: &[(&str, &str)]) -> Import {
        ended(&self.stack, send(&self.stack, query, file, parts))
    }

    pub fn keys(&self) -> Vec<String> {
        let listing = self.objects.list(Some(&self.prefix.as_str().into()));
        let mut keys: Vec<_> =
            block_on(listing.map_ok(|object| object.location.to_string()).try_collect()).unwrap();
        keys.sort();
        keys
    }

    /// Once journals have expired, the store has just the objects that rows point to, and those have these contents.
    #[track_caller]
    pub fn assert_holds(&self, contents: &[&str]) {
        self.stack.sql("update longshore.imports set finished_at = now() - interval '8 days' where finished_at is not null");
        purge(&self.stack);
        let mut held =
            self.stack.rows("select photo from items where photo is not null union select photo from shots");
        held.sort();
        assert_eq!(self.keys(), held);
        let read =
            |key: &String| block_on(async { self.objects.get(&key.as_str().into()).await?.bytes().await });
        let mut found: Vec<_> = held.iter().map(|key| read(key).unwrap()).collect();
        found.sort();
        assert!(found == contents, "other contents in {held:?}");
    }
}

fn objects_follow_rows(shop: &Shop) {
    assert_counts(&shop.load("dry_run=true", TWO, &PARTS), &[("inserted", 2)]);
    assert!(shop.keys().is_empty());
    assert_failed(&shop.load("max_rejects=0", &format!("{TWO}x,\n"), &PARTS), &["max_rejects"]);
    shop.assert_holds(&[]);

    let parts = [PARTS[0], PARTS[1], ("old", "superseded"), ("bad", "rejected"), ("spare", "unused")];
    let first = shop.load("", "id,photo\n1,old\n1,a.JPG\n2,../b\n3,lost\n-4,bad\n", &parts);
    assert_counts(&first, &[("inserted", 2), ("superseded", 1), ("rejected", 2)]);
    assert_eq!(shop.stack.rejects(&first)[0]["code"], "missing_attachment");
    shop.assert_holds(&["A", "B"]);
    assert_eq!(shop.stack.count("items where id = 1 and photo like '%.jpg'"), 1);
    assert_counts(&shop.load("", TWO, &PARTS), &[("unchanged", 2)]);

    let large = "L".repeat(11 << 20);
    let nested = r#"{"id": 1, "photo": "large", "shots": ["empty", "c"]}"#;
    assert_counts(&shop.load("", nested, &[("large", &large), ("empty", ""), ("c", "C")]), &[("updated", 1)]);
    shop.assert_holds(&["", "B", "C", &large]);
    shop.stack.load("table=items&journal=false", "id,photo\n2,\n");
    shop.assert_holds(&["", "C", &large]);

    ended(&shop.stack, post(&shop.stack, id(&first), "remove"));
    shop.assert_holds(&[]);
    ended(&shop.stack, post(&shop.stack, id(&first), "retry"));
    shop.assert_holds(&["A", "B"]);
    shop.load("mode=mirror", "id,photo\n1,a.JPG\n", &PARTS);
    shop.assert_holds(&["A"]);
}

#[test]
fn objects_follow_rows_in_a_directory() {
    objects_follow_rows(&Shop::on_files(&[]));
}

#[test]
#[ignore = "needs deploy/local/test-s3"]
fn s3_objects_follow_rows() {
    objects_follow_rows(&Shop::on_s3());
}

#[test]
fn a_running_import_keeps_its_objects_until_it_is_cancelled() {
    let shop = Shop::on_files(&[]);
    let mut gate = shop.stack.gate("items", "true");
    let import = send(&shop.stack, "", TWO, &PARTS).assert_status(202).json();
    gate.until_reached();
    shop.stack.sql("update longshore.shelves set due_at = now()");
    purge(&shop.stack);
    assert_eq!(shop.keys().len(), 2);
    assert_eq!(ended(&shop.stack, post(&shop.stack, id(&import), "cancel"))["status"], "cancelled");
    shop.assert_holds(&[]);
}

#[test]
fn another_ingest_finishes_the_uploads_of_one_that_crashed() {
    let shop = Shop::on_files(&[("LONGSHORE_FAILPOINT", "ingest.after_attachment")]);
    let form = Form::new().text("file", "id,photo\n1,a\n").text("a", "A").text("spare", "unused");
    // The crash may come before the answer.
    Response::try_to(shop.stack.request("POST", "/v1/imports?target=items").multipart(form)).ok();
    longshore_tests::until("the ingest crashes", || shop.stack.url().is_none());
    shop.stack.serve(ALL_ROLES, &[]);
    assert_counts(
        &shop.stack.wait(&shop.stack.rows("select id from longshore.imports")[0]),
        &[("inserted", 1)],
    );
    purge(&shop.stack);
    assert_eq!(shop.keys(), shop.stack.rows("select photo from items"));
}

#[test]
fn a_bad_request_is_explained_and_leaves_nothing() {
    let Shop { stack, .. } =
        Shop::on_files(&[("LONGSHORE_MAX_ATTACHMENTS", "2"), ("LONGSHORE_MAX_ATTACHMENT_BYTES", "3")]);
    send(&stack, "", TWO, &[("a", ""), ("b", ""), ("c", "")]).assert_problem(413, &["MAX_ATTACHMENTS"]);
    send(&stack, "", TWO, &[("a", "1234")]).assert_problem(413, &["MAX_ATTACHMENT_BYTES"]);
    send(&stack, "", TWO, &[("a", "1"), ("file", TWO)]).assert_problem(400, &["two parts"]);
    let request = || stack.request("POST", "/v1/imports?target=items");
    Response::to(request().multipart(Form::new().text("a", "1")))
        .assert_problem(400, &["no part named file"]);
    let cut_short = "--x\r\ncontent-disposition: form-data; name=\"a\"\r\n\r\n1";
    Response::to(request().header("content-type", "multipart/form-data; boundary=x").body(cut_short))
        .assert_problem(400, &["cut short"]);
    assert!(files(&stack.store()).is_empty());
}

#[test]
fn a_key_covers_the_parts_but_not_their_order_or_boundary() {
    let Shop { stack, .. } = Shop::on_files(&[]);
    let ask = |form: Form| {
        Response::to(
            stack.request("POST", "/v1/imports?target=items").header("idempotency-key", "k").multipart(form),
        )
    };
    let first = ask(Form::new().text("file", TWO).text("a", "A").text("b", "B")).assert_status(202).json();
    assert_eq!(ask(Form::new().text("b", "B").text("a", "A").text("file", TWO)).json()["id"], first["id"]);
    ask(Form::new().text("file", TWO).text("a", "B").text("b", "A")).assert_problem(422, &[]);
}

#[test]
fn the_command_attaches_files_by_their_names() {
    let shop = Shop::on_files(&[]);
    shop.stack.file("items.csv", "id,photo\n1,café 1.png\n");
    let photo = shop.stack.file("café 1.png", "A");
    shop.stack
        .cli(&["import", "items.csv", "--target", "items", "--attach", photo.to_str().unwrap()])
        .assert_code(0);
    shop.assert_holds(&["A"]);
}

#[test]
fn parts_that_a_target_has_no_use_for_get_a_warning() {
    let Shop { stack, .. } = Shop::on_files(&[]);
    assert!(
        !ended(&stack, send(&stack, "", TWO, &PARTS))["warnings"].to_string().contains("attachments_ignored")
    );
    stack.target("items", "name = 'items'\ntable = 'items'");
    let import = ended(&stack, send(&stack, "", TWO, &PARTS));
    assert_eq!(import["warnings"][0]["code"], "attachments_ignored");
    assert_eq!(ended(&stack, post(&stack, id(&import), "retry"))["warnings"], import["warnings"]);
}

#[test]
fn a_client_cannot_share_or_name_the_object_of_another() {
    let shop = Shop::on_files(&[]);
    let load = |client: &str, file: String| {
        let client = Client::with(&shop.stack, serde_json::json!({"client": client, "targets": ["items"]}));
        let request = shop.stack.anonymous("POST", "/v1/imports?target=items").bearer_auth(client.token);
        ended(&shop.stack, Response::to(request.multipart(Form::new().text("file", file).text("a", "A"))))
    };
    load("acme", "id,photo\n1,a\n".to_owned());
    let second = load("bolt", format!("id,photo\n2,a\n3,{}\n", shop.keys()[0]));
    assert_counts(&second, &[("inserted", 1), ("rejected", 1)]);
    assert_eq!(shop.stack.rejects(&second)[0]["code"], "missing_attachment");
    shop.assert_holds(&["A", "A"]);
}

#[test]
fn mistakes_in_a_targets_attachments_are_named() {
    let Shop { stack, .. } = Shop::on_files(&[]);
    let store = "attachments.store = 's3://shop'";
    for (rules, words) in [
        ("columns.photo.attachment = true".to_owned(), "attachments.store"),
        ("attachments.store = 'photos'".to_owned(), "file:///directory"),
        ("attachments.store = 's3://key:secret@shop'".to_owned(), "AWS_"),
        (format!("{store}\ncolumns.source.attachment = true"), "Make it text"),
        (format!("{store}\ncolumns.photo = {{ attachment = true, truncate_bytes = 9 }}"), "Keep only"),
    ] {
        stack
            .put_target("items", &format!("name = 'items'\ntable = 'items'\n{rules}"))
            .assert_problem(422, &[words]);
    }
}

#[test]
fn a_form_that_stalls_times_out_and_leaves_nothing() {
    let Shop { stack, .. } = Shop::on_files(&[("LONGSHORE_UPLOAD_TIMEOUT", "500ms")]);
    let token = Client::with(&stack, serde_json::json!({"client": "acme", "targets": ["items"]})).token;
    let mut stream = TcpStream::connect(stack.url().unwrap().trim_start_matches("http://")).unwrap();
    let start = format!(
        "POST /v1/imports?target=items HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
         content-type: multipart/form-data; boundary=x\r\ncontent-length: 9999\r\n\r\n\
         --x\r\ncontent-disposition: form-data; name=\"file\"\r\n\r\n{TWO}\r\n\
         --x\r\ncontent-disposition: form-data; name=\"a\"\r\n\r\nthe first half"
    );
    stream.write_all(start.as_bytes()).unwrap();
    assert_eq!(status_on(&mut stream), "408");
    assert!(files(&stack.store()).is_empty());
    assert_eq!(
        ["imports", "claims", "parts"].map(|table| stack.count(&format!("longshore.{table}"))),
        [0; 3]
    );
}
