//! The API's description. `deploy/local/test-openapi` tries the routes against it.

use longshore_tests::{Response, Stack};
use serde_json::Value;

#[test]
fn it_needs_no_token_and_every_reference_resolves() {
    let stack = Stack::start("");
    let description: Value = Response::to(stack.anonymous("GET", "/openapi.json")).json();
    assert!(description["paths"]["/v1/imports"]["post"]["parameters"].to_string().contains("max_rejects"));
    let text = description.to_string();
    let references: Vec<_> =
        text.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(references.contains(&"/components/schemas/Import"));
    for reference in references {
        assert!(description.pointer(reference).is_some(), "{reference} is not described");
    }
}

#[test]
fn answers_are_open_to_new_fields_and_codes() {
    let stack = Stack::start("");
    let description: Value = Response::to(stack.anonymous("GET", "/openapi.json")).json();
    let schemas = description["components"]["schemas"].as_object().unwrap();
    let with = |text: &str| -> Vec<_> {
        schemas
            .iter()
            .filter(|(_, schema)| schema.to_string().contains(text))
            .map(|(name, _)| name.as_str())
            .collect()
    };
    assert_eq!(with("\"enum\":"), ["Status"]);
    // A request's unknown fields are refused.
    assert_eq!(with("\"additionalProperties\":false"), ["Subscription", "TicketRequest", "TokenRequest"]);
}
