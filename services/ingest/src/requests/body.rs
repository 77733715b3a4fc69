//! Reading a request.

use broker::{Broker, NotText, Request};
use model::Code;
use model::names::{shown, suggestion};
use model::outbox::ReplyTo;

use crate::ask::Ask;
use crate::json_texts::{self, Fields, parse};
use crate::refusal::{Answer, Refusal};

const FIELDS: [&str; 8] = ["target", "table", "schema", "options", "params", "meta", "records", "source"];

pub struct Checked {
    pub key: String,
    pub ask: Ask,
    pub content: Content,
}

pub enum Content {
    /// A JSON array, as it was written.
    Records(String),
    InboxPath(String),
}

fn invalid(detail: impl Into<String>) -> Refusal {
    Refusal::new(Code::InvalidRequest, detail)
}

pub fn reply_to(request: &Request, broker: &Broker) -> Answer<Option<ReplyTo>> {
    let Some(queue) = request.reply_to.clone() else { return Ok(None) };
    if broker.owns(&queue) || queue.contains(char::is_control) {
        let detail = format!("No reply can go to {}. Give a queue of your own as reply_to.", shown(&queue));
        return Err(Refusal::new(Code::InvalidReplyTo, detail));
    }
    Ok(Some(ReplyTo { queue, correlation_id: request.correlation_id.clone() }))
}

pub fn check(request: &Request, broker: &Broker) -> Answer<Checked> {
    if let Some(not_text) = &request.not_text {
        return Err(refuse_bytes(not_text));
    }
    reply_to(request, broker)?;
    let key = request.message_id.clone().ok_or_else(|| {
        let detail = "Give the request a message_id: text with no NUL, the same each time that it is sent.";
        Refusal::new(Code::MissingMessageId, detail)
    })?;
    let (ask, content) = read(&request.body)?;
    Ok(Checked { key, ask, content })
}

/// The answer cannot carry the property, so its text shows the sender which request is meant.
fn refuse_bytes(NotText { property, bytes }: &NotText) -> Refusal {
    let code = match *property {
        "message_id" => Code::MissingMessageId,
        "reply_to" => Code::InvalidReplyTo,
        _ => Code::InvalidRequest,
    };
    let bytes = bytes.escape_ascii();
    let detail =
        format!("The {property} \"{bytes}\" is not text. Write it in UTF-8, with no NUL: an id as hex, say.");
    Refusal::new(code, detail)
}

fn read(body: &[u8]) -> Answer<(Ask, Content)> {
    let fields: Fields = serde_json::from_slice(body).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        invalid(format!("The body must be one JSON object, in UTF-8. See line {line}, column {column}."))
    })?;
    if let Some(name) = fields.keys().find(|name| !FIELDS.contains(&name.as_str())) {
        return Err(invalid(format!("A request has no field {}.{}", shown(name), suggestion(name, FIELDS))));
    }
    let records = fields.get("records").map(|records| records.get()).filter(|text| *text != "null");
    let (filename, content) = match (records, name(&fields, "source")?) {
        (Some(text), None) if text.starts_with('[') => ("records.json".into(), Content::Records(text.into())),
        (None, Some(path)) => (path.clone(), Content::InboxPath(path)),
        _ => return Err(invalid("Give either records, an array, or source, a path in the client's inbox.")),
    };
    let ask = Ask {
        target: name(&fields, "target")?,
        target_version: None,
        request: ledger::Request {
            table: name(&fields, "table")?,
            schema: name(&fields, "schema")?,
            options: json_texts::options(object(&fields, "options")?).map_err(invalid)?,
            meta: json_texts::meta(object(&fields, "meta")?).map_err(invalid)?,
            most_fixes: None,
        },
        params: json_texts::of(object(&fields, "params")?).map_err(invalid)?,
        filename: Some(filename),
        repair_of: None,
    };
    Ok((ask, content))
}

fn name(fields: &Fields, field: &str) -> Answer<Option<String>> {
    let name = fields.get(field).map_or(Some(None), |value| parse::<Option<String>>(value));
    name.filter(|name| !name.as_ref().is_some_and(|name| name.contains('\0')))
        .ok_or_else(|| invalid(format!("Give {field} as a string, with no NUL.")))
}

fn object<'a>(fields: &Fields<'a>, field: &str) -> Answer<Fields<'a>> {
    let object = fields.get(field).map_or(Some(None), |value| parse::<Option<Fields>>(value));
    object.map(Option::unwrap_or_default).ok_or_else(|| invalid(format!("Give {field} as an object.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_params_are_read_as_written() {
        let body = br#"{"source": "a.csv", "params": {"n": 12345678901234567890.10},
            "options": {"dry_run": true, "key": ["a", "b"], "map": {"a": "A"}, "sheet": null}}"#;
        let (ask, _) = read(body).unwrap();
        assert_eq!(ask.params["n"], "12345678901234567890.10");
        let options: Vec<_> =
            ask.request.options.iter().map(|(name, text)| format!("{name}={text}")).collect();
        assert_eq!(options, ["dry_run=true", "key=a,b", "map.a=A"]);
    }
}
