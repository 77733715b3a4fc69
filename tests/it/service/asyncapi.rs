//! Holds real messages to the schemas in `docs/asyncapi.yaml`.

use boon::{Compiler, Draft, Schemas};
use longshore_tests::Message;
use serde_json::{Map, Value, json};

use super::requester::{REFUSED, Requester, header, person, source, start};

struct Description(Value);

impl Description {
    fn read() -> Self {
        Self(serde_norway::from_str(include_str!("../../../docs/asyncapi.yaml")).unwrap())
    }

    /// As it would be if it allowed only the fields that it names, so that none goes undescribed.
    fn closed() -> Self {
        let mut description = Self::read();
        close(&mut description.0["components"]);
        description
    }

    fn check(&self, pointer: &str, value: &Value) -> Result<(), String> {
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        compiler.set_default_draft(Draft::V7);
        compiler.add_resource("urn:asyncapi", self.0.clone()).unwrap();
        let schema = compiler.compile(&format!("urn:asyncapi#{pointer}"), &mut schemas).unwrap();
        schemas.validate(value, schema).map_err(|error| format!("{error:#}\nin {value}"))
    }

    #[track_caller]
    fn assert_describes(&self, name: &str, message: &Message) {
        let at = format!("/components/messages/{name}");
        let described = self.0.pointer(&at).unwrap();
        self.check(&format!("{at}/payload"), &message.json()).unwrap();
        if let Some(headers) = message.properties.headers() {
            let names = headers.inner().keys().map(ToString::to_string);
            let headers: Map<_, _> = names.map(|name| (name.clone(), header(message, &name))).collect();
            self.check(&format!("{at}/headers"), &headers.into()).unwrap();
        }
        if let Some(content_type) = message.properties.content_type() {
            assert_eq!(described["contentType"], content_type.as_str());
        }
    }
}

fn close(value: &mut Value) {
    let Value::Object(schema) = value else { return };
    schema.values_mut().for_each(close);
    if schema.contains_key("properties") {
        schema.entry("additionalProperties").or_insert(false.into());
    }
}

/// Adds a field to each object that has this one.
fn add_beside(known: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| add_beside(known, item)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| add_beside(known, field));
            if fields.contains_key(known) {
                fields.insert("added".into(), json!({"later": true}));
            }
        }
        _ => {}
    }
}

#[test]
fn real_messages_fit_their_schemas_which_name_every_field_and_allow_more() {
    let (description, open) = (Description::closed(), Description::read());
    let assert_open = |name: &str, message: &Message, beside: &[&str]| {
        let at = format!("/components/messages/{name}/payload");
        for known in beside {
            let mut later = message.json();
            add_beside(known, &mut later);
            open.check(&at, &later).unwrap();
            assert!(description.check(&at, &later).is_err(), "nothing has {known} in {later}");
        }
    };
    let (stack, inbox) = start(&[]);
    std::fs::write(inbox.join("a/c.csv"), "id,colour\n1,red\n").unwrap();
    let a = Requester::client(&stack, "a");
    a.amqp.subscribe("heard", "#");
    let with_options =
        json!({"target": "people", "options": {"max_rejects": 1, "dry_run": true}, "records": []});
    for (id, body, reply) in [
        ("completes", person(1), "import"),
        ("empty", with_options, "import"),
        ("fails", source("c.csv"), "import"),
        ("refused", source("missing.csv"), "problem"),
    ] {
        description.assert_describes("request", &a.message(id, &body));
        a.send(id, body);
        let answer = a.reply(id);
        description.assert_describes(reply, &answer);
        assert_open(reply, &answer, if id == "fails" { &["code", "status"] } else { &["status"] });
    }
    description.assert_describes("refused", &a.amqp.take(REFUSED));

    let mut awaited = vec!["queued", "progress", "completed", "failed"];
    while !awaited.is_empty() {
        let event = a.amqp.take("heard");
        description.assert_describes("event", &event);
        assert_open("event", &event, &["specversion", "status", "inserted", "staged"]);
        awaited.retain(|kind| event.routing_key != format!("import.people.{kind}"));
    }
}

#[test]
fn the_schemas_refuse_what_longshore_does() {
    let description = Description::read();
    let both = json!({"target": "people", "source": "c.csv", "records": []});
    for body in [json!({"target": "people"}), json!({"records": []}), both] {
        assert!(description.check("/components/messages/request/payload", &body).is_err(), "{body}");
    }
}

#[test]
fn every_reference_leads_somewhere() {
    let Description(document) = Description::read();
    let text = document.to_string();
    let pointers: Vec<_> =
        text.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(!pointers.is_empty());
    for pointer in pointers {
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
}
