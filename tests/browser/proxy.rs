//! The main path in each browser, behind nginx with the manual's own settings.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use longshore_tests::{ADMIN_TOKEN, Stack, in_repository, until_some};

use crate::PEOPLE;
use crate::browser::Browser;
use crate::firefox::Firefox;

/// Gives the dashboard's address.
fn start_nginx(stack: &Stack) -> String {
    let manual = std::fs::read_to_string(in_repository("docs/dashboard.md")).unwrap();
    let location = manual.split_once("```nginx").unwrap().1.split_once("```").unwrap().0;
    let location = location.replace("http://127.0.0.1:7480", &stack.url().unwrap());
    let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|name| format!("{name}_temp_path {name};"))
        .concat();
    until_some("nginx finds a free port", || {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let settings = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ access_log off; {paths} server {{ listen {address}; {location} }} }}"
        );
        let (file, mut command) = (stack.file("nginx.conf", settings), Command::new("nginx"));
        command.args(["-e", "stderr", "-c"]).arg(&file).arg("-p").arg(file.parent().unwrap());
        let nginx = stack.launch("nginx", command);
        let outcome =
            || nginx.exit_status().map(|_| false).or_else(|| TcpStream::connect(address).ok().map(|_| true));
        until_some("nginx listens", outcome).then(|| format!("http://{address}/longshore/#/new"))
    })
}

/// It is larger than nginx takes by default.
fn file() -> Vec<u8> {
    [b"id,called,age\n1,Zo\xeb,30\n2,Bo,1x\n".as_slice(), &vec![b'\n'; 2 << 20]].concat()
}

#[test]
fn chromium_uploads_maps_imports_and_downloads() {
    let stack = Stack::start(PEOPLE);
    let page = Browser::open(&stack, &start_nginx(&stack));
    page.fill("Token", ADMIN_TOKEN);
    page.press("Sign in");
    page.fill("Table", "people");
    page.attach("Choose a file", &stack.file("staff.csv", file()));
    page.choose("Encoding", "windows-1252");
    page.choose("called", "name");
    page.try_and_start();
    page.press("Download CSV");
    assert!(page.downloaded("staff-rejects.csv").contains("1x"));
    assert_eq!(stack.rows("select name from people"), ["Zoë"]);
}

#[test]
fn firefox_uploads_maps_imports_and_undoes() {
    let stack = Stack::start(PEOPLE);
    let mut page = Firefox::open(&stack, &start_nginx(&stack));
    page.fill("Token", ADMIN_TOKEN);
    page.press("Sign in");
    page.fill("Table", "people");
    page.fill("Choose a file", stack.file("staff.csv", file()).to_str().unwrap());
    page.choose("Encoding", "windows-1252");
    page.choose("called", "name");
    page.press("Dry run");
    page.press("Start import");
    page.press("Fix them here");
    page.see("Fix the rejected records");
    assert_eq!(stack.rows("select name from people"), ["Zoë"]);
    page.press("Undo");
    page.press("Undo import");
    page.see("Undo this undo");
    assert_eq!(stack.count("people"), 0);
}
