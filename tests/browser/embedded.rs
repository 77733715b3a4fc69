//! The example application, which frames the import page from another origin.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use longshore_tests::{Process, Response, Stack, in_repository, until};
use serde_json::json;

use crate::browser::Browser;
use crate::{ALL_ROLES, create_token};

/// Words that mean nothing to a customer.
const JARGON: [&str; 13] = [
    "account",
    "dry run",
    "target",
    "public.",
    "subscribers_",
    "constraint",
    "check (",
    "null",
    "upsert",
    "staging",
    "reject",
    "longshore",
    "ndjson",
];

/// Gives it, and its origin.
fn start_host(stack: &Stack, may_frame: bool) -> (Process, String) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let origin = format!("http://{address}");
    let server = stack.serve(
        ALL_ROLES,
        &[("LONGSHORE_CORS_ORIGINS", if may_frame { &origin } else { "https://other.test" })],
    );
    stack.target("subscribers", include_str!("../../examples/host/subscribers.toml"));
    let [_, token] = create_token(stack, &json!({"client": "app", "targets": ["subscribers"]}));
    let secret = stack
        .cli(&["webhook", "put", "app", &format!("{origin}/hook"), "--client", "app"])
        .assert_code(0)
        .stdout;
    let mut command = Command::new(std::env::var("LONGSHORE_TEST_PYTHON").unwrap_or("python3".into()));
    command.arg(in_repository("examples/host/app.py")).env("no_proxy", "*").envs([
        ("LONGSHORE_URL", server.url()),
        ("LONGSHORE_TOKEN", token),
        ("WEBHOOK_SECRET", secret.trim().to_owned()),
        ("PORT", address.port().to_string()),
    ]);
    let host = stack.launch("host", command);
    until("the host listens", || TcpStream::connect(address).is_ok());
    (host, origin)
}

fn stack() -> Stack {
    Stack::migrated(include_str!("../../examples/host/schema.sql"))
}

#[test]
fn a_customer_maps_reviews_imports_and_fixes_and_the_host_hears_of_it() {
    let stack = stack();
    let (host, origin) = start_host(&stack, true);
    let page = Browser::open(&stack, &origin);
    let assert_plain = || {
        let text = page.texts("main")[0].to_lowercase();
        assert_eq!(JARGON.iter().find(|word| text.contains(**word)), None, "{text}");
    };
    page.enter_frame();
    page.press("CSV template");
    assert_eq!(page.downloaded("template.csv"), "\u{feff}Email address,Name,Date of birth\r\n");
    let file = "Contact,Name,Date of birth,Shoe\nada@x,Ada,03/04/1990,38\nnobody,Bo,,40\ncy@x,Cy,soon,41\n";
    page.attach("Choose a file", &stack.file("list.csv", file));
    page.see(".unfilled", "Email address One for each subscriber. Required");
    assert_plain();
    page.choose("Contact", "email");
    page.choose("Date order", "dmy");
    page.press("Check the file");
    page.see("#trial", "Will be added 1");
    page.see(".cause", "Email address 1 record Line 3 This value is not allowed.");
    page.see(".cause", "Date of birth 1 record Line 4 \"soon\" is not a date");
    page.see(".diff", "Date of birth — 1990-04-03");
    assert_plain();
    assert_eq!(
        page.eval("getComputedStyle(document.querySelector('#start')).backgroundColor"),
        "rgb(102, 51, 153)"
    );
    until("the frame fits its content", || {
        page.eval("document.documentElement.scrollHeight <= innerHeight") == true
    });
    page.press("Start import");
    page.see("#result", "Imported, but for 2 records");
    until("the backend hears of it", || host.log().contains("job-1 completed: 1 new"));

    page.eval("location.reload()");
    page.press("Fix them here");
    page.see("#fix", "Line 3");
    assert_plain();
    page.fill("Contact", "bo@x");
    page.fill("Date of birth", "05/06/1991");
    page.press("Import 2 records");
    page.see("#result", "Imported Added 2");
    page.leave_frame();
    page.see("#status", "2 new");
    assert_eq!(
        stack.rows("select account, email, born from subscribers order by 2"),
        ["acme|ada@x|1990-04-03", "acme|bo@x|NULL", "acme|cy@x|1991-06-05"]
    );
    until("it hears of the repair", || host.log().contains("job-1 completed: 2 new"));
    assert_eq!(host.log().matches("completed").count(), 2, "a dry run is no import");
    let forged = stack.request_to(reqwest::Method::POST, &format!("{origin}/hook")).body("{}");
    Response::to(forged).assert_status(401);

    page.tolerate("401");
    page.eval("addEventListener('longshore-expired', () => document.title = 'expired')");
    stack.sql("update longshore.tickets set expires_at = now()");
    until("the host hears that the ticket has expired", || page.eval("document.title") == "expired");
}

#[test]
fn a_customer_reads_the_applications_own_reason_and_imports_a_corrected_download() {
    let stack = stack();
    stack.sql(
        "create function named() returns trigger language plpgsql as $$ begin raise 'Give a full name'; end $$;
         create trigger named before insert on subscribers for each row when (new.name = 'B') execute function named()",
    );
    let (_host, origin) = start_host(&stack, true);
    let page = Browser::open(&stack, &origin);
    page.enter_frame();
    page.attach("Choose a file", &stack.file("list.csv", "Email address,Name\nada@x,Ada\nbo@x,B\n"));
    page.press("Check the file");
    page.see(".cause", "Give a full name.");
    page.press("Start import");
    page.see("#result", "Imported, but for 1 record");
    page.press("Download CSV");
    let corrected = page.downloaded("list-rejects.csv").replace(",B,", ",Bo,");
    page.attach("Import the corrected download", &stack.file("corrected.csv", corrected));
    page.see("#result", "Imported Added 1");
    assert_eq!(stack.rows("select email, name from subscribers order by 1"), ["ada@x|Ada", "bo@x|Bo"]);
    page.press("Show the earlier import");
    page.see("#result", "Imported, but for 1 record");
}

#[test]
fn a_ticket_for_dry_runs_offers_no_start_and_says_plainly_what_is_wrong_with_a_value() {
    let stack = Stack::start(
        "create type size as enum ('s');
         create table shirts (id smallint primary key, size size, price numeric(5,2), sold boolean)",
    );
    stack.target("shirts", "name = 'shirts'\ntable = 'shirts'");
    let asked = json!({"target": "shirts", "options": {"dry_run": true}});
    let ticket = Response::to(stack.request("POST", "/v1/tickets").json(&asked)).json();
    let page = Browser::open(&stack, ticket["url"].as_str().unwrap());
    page.tolerate("403"); // The target does not allow its changes to be read.
    let file = "id,size,price,sold\n1,,,\n99999,,,\n3,m,,\n4,,123456.7,\n5,,,maybe\n";
    page.attach("Choose a file", &stack.file("shirts.csv", file));
    page.press("Check the file");
    page.see("#trial", "This page only checks your file.");
    for reason in [
        "\"99999\" is too large.",
        "This is not one of the choices.",
        "\"123456.7\" is too large.",
        "\"maybe\" is neither yes nor no.",
    ] {
        page.see(".cause", reason);
    }
}

#[test]
fn only_the_listed_origins_may_frame_it_and_none_the_dashboard() {
    let stack = stack();
    let (_host, origin) = start_host(&stack, false);
    let policy =
        |path: &str| Response::to(stack.anonymous("GET", path)).header("content-security-policy").to_owned();
    assert!(policy("/embed").ends_with("frame-ancestors https://other.test"));
    assert!(
        ["/", "/assets/index.html", "/assets/embed.html"]
            .iter()
            .all(|path| policy(path).ends_with("frame-ancestors 'none'"))
    );
    let page = Browser::open(&stack, &origin);
    page.until_logged("frame-ancestors");
}
