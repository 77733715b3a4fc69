//! A broker that stops answering in the middle of a question.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::spawn;

use longshore_tests::{Stack, until};
use reqwest::Url;

use crate::recovery::ready_to_commit;
use crate::watch::{IN_TENS, NO_POLL, QUICK_POLL};

/// The URL of a relay to the stack's broker. A connection goes silent once it asks for the backlog of commits.
fn relay(stack: &Stack, asked: Arc<AtomicBool>) -> Url {
    let mut url = Url::parse(&stack.servers.amqp_url).unwrap();
    let broker = url.socket_addrs(|| Some(5672)).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    let queue = format!("{}.commit", stack.name);
    // queue.declare, with only the passive flag.
    let question = [&[0, 50, 0, 10, 0, 0, queue.len() as u8], queue.as_bytes(), &[1]].concat();
    spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server = TcpStream::connect(&broker[..]).unwrap();
            let mut back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            spawn(move || std::io::copy(&mut back.0, &mut back.1));
            let (question, asked) = (question.clone(), asked.clone());
            spawn(move || {
                let (mut buffer, mut has_declared) = ([0; 1 << 16], false);
                while let Ok(length @ 1..) = client.read(&mut buffer) {
                    let asks = buffer[..length].windows(question.len()).any(|bytes| bytes == question);
                    // The first look comes before declaring the queue.
                    if asks && std::mem::replace(&mut has_declared, true) {
                        return asked.store(true, Ordering::SeqCst);
                    }
                    server.write_all(&buffer[..length]).ok();
                }
            });
        }
    });
    url
}

#[test]
fn a_coordinator_that_waits_for_the_broker_holds_no_lock() {
    let (stack, _) = ready_to_commit(IN_TENS, NO_POLL);
    let asked = Arc::new(AtomicBool::new(false));
    let url = relay(&stack, asked.clone());
    stack.spawn("coordinator", &[QUICK_POLL, ("LONGSHORE_AMQP_URL", url.as_str())]);
    until("the coordinator asks for the backlog", || asked.load(Ordering::SeqCst));
    stack.sql("select from longshore.imports for update nowait");
}
