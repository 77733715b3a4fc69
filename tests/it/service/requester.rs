//! Another service, which asks for imports over AMQP.

use std::path::PathBuf;

use lapin::BasicProperties;
use lapin::types::{AMQPValue, FieldTable};
use longshore_tests::{ADMIN_TOKEN, Amqp, Message, Response, Stack, until_some};
use serde_json::{Value, json};

use crate::PEOPLE;
use crate::watch::{ALL_ROLES, NO_POLL};

pub const REFUSED: &str = "requests.refused";

/// A stack with the target `people`, and an inbox with a folder for clients `a` and `b`.
pub fn start(env: &[(&str, &str)]) -> (Stack, PathBuf) {
    let stack = Stack::migrated(PEOPLE);
    let inbox = stack.store().with_file_name("inbox");
    for client in ["a", "b"] {
        std::fs::create_dir_all(inbox.join(client)).unwrap();
    }
    let url = format!("file://{}", inbox.display());
    stack.serve(ALL_ROLES, &[&[NO_POLL, ("LONGSHORE_INBOX_URL", &url)], env].concat());
    stack.target("people", "name = 'people'\ntable = 'people'\nallow = ['ordered', 'max_rejects']");
    (stack, inbox)
}

pub fn person(id: u32) -> Value {
    json!({"target": "people", "records": [{"id": id, "name": "Ada"}]})
}

pub fn source(path: &str) -> Value {
    json!({"target": "people", "source": path})
}

pub fn header(message: &Message, name: &str) -> Value {
    match &message.properties.headers().as_ref().unwrap().inner()[name] {
        AMQPValue::LongString(text) => text.to_string().into(),
        AMQPValue::LongInt(number) => (*number).into(),
        AMQPValue::LongLongInt(number) => (*number).into(),
        other => panic!("{name} is {other:?}"),
    }
}

pub struct Requester {
    pub amqp: Amqp,
    pub token: String,
    pub queue: String,
}

impl Requester {
    pub fn admin(stack: &Stack) -> Self {
        Self::with(stack, ADMIN_TOKEN)
    }

    pub fn client(stack: &Stack, client: &str) -> Self {
        let grant = json!({"client": client, "targets": ["people"]});
        let made = Response::to(stack.request("POST", "/v1/tokens").json(&grant)).assert_status(201).json();
        Self::with(stack, made["token"].as_str().unwrap())
    }

    pub fn with(stack: &Stack, token: &str) -> Self {
        let (amqp, queue) = (stack.amqp(), format!("replies.{}", uuid::Uuid::new_v4()));
        amqp.declare(&queue);
        amqp.until_declared(REFUSED);
        Self { amqp, token: token.to_owned(), queue }
    }

    pub fn message(&self, id: &str, body: impl ToString) -> Message {
        let mut headers = FieldTable::default();
        headers
            .insert("authorization".into(), AMQPValue::LongString(format!("Bearer {}", self.token).into()));
        let properties = BasicProperties::default()
            .with_message_id(id.into())
            .with_correlation_id(format!("about {id}").into())
            .with_reply_to(self.amqp.full_name(&self.queue))
            .with_headers(headers);
        Message { properties, body: body.to_string().into(), ..Message::default() }
    }

    pub fn send(&self, id: &str, body: impl ToString) {
        self.amqp.publish("requests", &self.message(id, body));
    }

    pub fn send_replying_to(&self, queue: &str, id: &str, body: impl ToString) {
        let message = self.message(id, body);
        let properties = message.properties.clone().with_reply_to(queue.into());
        self.amqp.publish("requests", &Message { properties, ..message });
    }

    /// Skips replies to other requests.
    #[track_caller]
    pub fn reply(&self, id: &str) -> Message {
        let about = Some(format!("about {id}").into());
        until_some(&format!("{id} is answered"), || {
            self.amqp.try_take(&self.queue).filter(|reply| *reply.properties.correlation_id() == about)
        })
    }

    #[track_caller]
    pub fn ask(&self, id: &str, body: impl ToString) -> Value {
        self.send(id, body);
        self.reply(id).json()
    }
}
