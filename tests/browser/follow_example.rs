//! The example page that follows an import from another origin.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use longshore_tests::{Stack, until};

use crate::browser::Browser;
use crate::{ALL_ROLES, IN_TENS, PEOPLE, people};

const PAGE: &str = include_str!("../../examples/follow/index.html");

/// Gives the origin that serves it.
fn serve_page() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            std::thread::spawn(move || {
                BufReader::new(&connection).lines().map_while(Result::ok).find(String::is_empty);
                let head = "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nconnection: close";
                write!(connection, "{head}\r\n\r\n{PAGE}").ok();
            });
        }
    });
    origin
}

#[test]
fn the_page_follows_an_import_from_another_origin_and_then_stops_connecting() {
    let origin = serve_page();
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[("LONGSHORE_CORS_ORIGINS", &origin)]);
    let gate = stack.gate("people", "new.id = 21");
    let import = stack.import(&stack.submit(&format!("{IN_TENS}&filename=%3Cb%3E"), people(40)));

    let url = format!("{origin}/#{}{}", server.url(), import["events_url"].as_str().unwrap());
    let page = Browser::open(&stack, &url);
    page.see("body", "<b> committing: 20 inserted");
    drop(gate);
    page.see("body", "<b> completed: 40 inserted");
    until("the browser stops connecting", || page.eval("source.readyState === EventSource.CLOSED") == true);
}
