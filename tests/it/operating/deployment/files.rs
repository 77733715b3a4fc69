//! The processes that the deployment files describe. `deploy/local/check-deployment` reads them with the real tools.

use std::collections::BTreeMap;

use longshore_tests::repository_file;
use serde_json::Value;

pub const ROLES: [&str; 3] = ["ingest", "coordinator", "consumer"];

pub struct Container {
    pub args: Vec<String>,
    /// A value that comes from a secret is `None`.
    pub env: BTreeMap<String, Option<String>>,
}

fn documents(path: &str) -> Vec<Value> {
    let document = |text| {
        let mut yaml: serde_norway::Value = serde_norway::from_str(text).unwrap();
        // Once for each level of anchors that merge others.
        yaml.apply_merge().and_then(|()| yaml.apply_merge()).unwrap();
        serde_json::to_value(yaml).unwrap()
    };
    repository_file(path).split("\n---\n").map(document).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// The first object in a file of `deploy/kubernetes`.
pub fn manifest(name: &str) -> Value {
    manifests(name).remove(0)
}

pub fn manifests(name: &str) -> Vec<Value> {
    documents(&format!("deploy/kubernetes/{name}.yaml"))
}

pub fn service(name: &str) -> Value {
    documents("deploy/compose/compose.yaml")[0]["services"][name].clone()
}

impl Container {
    fn image() -> Self {
        let dockerfile = repository_file("deploy/image/Dockerfile");
        let pairs =
            dockerfile.lines().filter_map(|line| line.strip_prefix("ENV ")).flat_map(str::split_whitespace);
        let mut image = Self { args: Vec::new(), env: BTreeMap::new() };
        image.assign(pairs);
        image
    }

    fn assign<'a>(&mut self, pairs: impl Iterator<Item = &'a str>) {
        let pairs = pairs.filter(|pair| !pair.starts_with('#')).filter_map(|pair| pair.split_once('='));
        self.env.extend(pairs.map(|(name, value)| (name.to_owned(), Some(value.to_owned()))));
    }

    pub fn in_compose(name: &str) -> Self {
        let (service, mut container) = (service(name), Self::image());
        container.args = items(&service["command"]).map(text).collect();
        for (name, value) in service["environment"].as_object().unwrap() {
            container.env.insert(name.clone(), Some(text(value)).filter(|value| !value.contains(":?")));
        }
        container
    }

    pub fn in_kubernetes(name: &str) -> Self {
        let patches = if ROLES.contains(&name) { &["every-pod", "every-role"][..] } else { &["every-pod"] };
        let mut container = Self::image();
        for file in [&[name], patches].concat() {
            let part = &manifest(file)["spec"]["template"]["spec"]["containers"][0];
            container.args.extend(items(&part["args"]).map(text));
            if items(&part["envFrom"]).any(|source| source["configMapRef"]["name"] == "longshore") {
                container.assign(repository_file("deploy/kubernetes/settings.env").lines());
            }
            let pair = |entry: &Value| (text(&entry["name"]), entry.get("value").map(text));
            container.env.extend(items(&part["env"]).map(pair));
        }
        container
    }

    pub fn setting(&self, name: &str) -> &str {
        self.env[&format!("LONGSHORE_{name}")].as_deref().unwrap()
    }
}
