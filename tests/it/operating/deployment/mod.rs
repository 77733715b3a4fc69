//! The image's, Compose's and Kubernetes' files, held against the binary that they run.

mod files;

use longshore_tests::{Outcome, Process, Servers, Stack, assert_counts, repository_file, until};
use serde_json::Value;

use self::files::{Container, ROLES, manifest, manifests, service};
use super::metrics::Scrape;
use crate::{PEOPLE, people};

type Platform = fn(&str) -> Container;
const PLATFORMS: [Platform; 2] = [Container::in_compose, Container::in_kubernetes];

/// The container's arguments and variables and no others, with the stack's own addresses and secrets as values.
fn command(stack: &Stack, container: &Container) -> std::process::Command {
    let mut command = stack.command(&container.args.iter().map(String::as_str).collect::<Vec<_>>());
    let own: Vec<_> =
        command.get_envs().map(|(name, value)| (name.to_owned(), value.unwrap().to_owned())).collect();
    command.env_clear().env("LONGSHORE_AMQP_PREFIX", &stack.name);
    for (name, value) in &container.env {
        match own.iter().find(|(own, _)| own == name.as_str()) {
            Some((_, own)) => command.env(name, own),
            None => command.env(name, value.as_ref().unwrap()),
        };
    }
    command
}

/// One process for each of `ROLES`.
fn deploy(platform: Platform) -> (Stack, [Process; 3]) {
    let stack = Stack::on(Servers::shared());
    Outcome::of(command(&stack, &platform("migrate")), b"").assert_code(0);
    stack.sql(PEOPLE);
    let processes = ROLES.map(|role| stack.launch(role, command(&stack, &platform(role))));
    for process in &processes {
        until("it is ready", || stack.probe(&format!("{}/readyz", process.url())).status == 200);
    }
    (stack, processes)
}

/// Its role's pool, and the connection for its heartbeat.
fn connections(stack: &Stack, process: &Process) -> u64 {
    Scrape::of(stack, process).sum("longshore_pool_max_connections") + 1
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn seconds(time: &str) -> u64 {
    time.strip_suffix('s').unwrap().parse().unwrap()
}

#[test]
fn each_platforms_processes_import_answer_their_probes_and_stop_cleanly() {
    let container = &manifest("every-role")["spec"]["template"]["spec"]["containers"][0];
    for platform in PLATFORMS {
        let (stack, processes) = deploy(platform);
        assert_counts(&stack.load("table=people&chunk_records=10", people(50)), &[("inserted", 50)]);
        for process in processes {
            for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
                let path = container[probe]["httpGet"]["path"].as_str().unwrap();
                stack.probe(&(process.url() + path)).assert_status(200);
            }
            process.signal("TERM");
            assert!(process.until_exit().success());
        }
    }
}

#[test]
fn only_real_settings_are_given_and_no_secret_is_written_down() {
    let help = Stack::on(Servers::shared()).cli(&["serve", "--help"]).assert_code(0).stdout;
    let known: Vec<_> = help.split(|c: char| !c.is_ascii_uppercase() && c != '_').collect();
    for platform in PLATFORMS {
        for name in ROLES.into_iter().chain(["migrate"]) {
            let env = platform(name).env;
            for setting in env.keys().filter(|setting| setting.starts_with("LONGSHORE_")) {
                assert!(known.contains(&setting.as_str()), "{setting}, for {name}");
            }
            for secret in ["LONGSHORE_DATABASE_URL", "LONGSHORE_AMQP_URL", "LONGSHORE_ADMIN_TOKEN"] {
                assert!(env.get(secret).is_none_or(Option::is_none), "{secret}, for {name}");
            }
            assert_eq!(env.contains_key("LONGSHORE_ADMIN_TOKEN"), name == "ingest", "{name}");
            assert_eq!(env["LONGSHORE_LISTEN"].as_deref(), Some("0.0.0.0:7480"), "{name}");
        }
    }
    assert_eq!(manifest("every-pod")["spec"]["template"]["spec"]["enableServiceLinks"], false);
}

#[test]
fn the_image_named_is_this_version() {
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(manifest("kustomization")["images"][0]["newTag"], version);
    assert_eq!(service("migrate")["image"], format!("longshore:{version}"));
}

#[test]
fn a_process_has_time_to_drain_before_it_is_killed() {
    let grace = number(&manifest("every-role")["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]);
    for role in ROLES {
        let drain = |platform: Platform| seconds(platform(role).setting("DRAIN_TIMEOUT"));
        assert!(seconds(service(role)["stop_grace_period"].as_str().unwrap()) > drain(Container::in_compose));
        let container = &manifest(role)["spec"]["template"]["spec"]["containers"][0];
        let pause = container["lifecycle"]["preStop"]["sleep"]["seconds"].as_u64().unwrap_or(0);
        assert!(grace > pause + drain(Container::in_kubernetes), "{role}");
    }
}

#[test]
fn a_rollout_whose_pods_cannot_start_leaves_each_role_running() {
    let taken = number(&manifest("every-role")["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"]);
    for role in ROLES {
        let fixed = manifest(role)["spec"]["replicas"].as_u64();
        assert!(
            fixed.unwrap_or_else(|| number(&manifest("keda")["spec"]["minReplicaCount"])) > taken,
            "{role}"
        );
    }
}

#[test]
fn the_manifests_stay_within_the_stated_budget_of_connections() {
    let (page, rollout) = (repository_file("docs/deployment.md"), &manifest("every-role")["spec"]);
    let grace = number(&rollout["template"]["spec"]["terminationGracePeriodSeconds"]);
    let steps = &rollout["strategy"]["rollingUpdate"];
    assert!(number(&rollout["minReadySeconds"]) >= grace, "or the pods of several steps drain at once");
    // The surge's pods, and as many that drain.
    let extra = 2 * number(&steps["maxSurge"]) + number(&steps["maxUnavailable"]);

    let (stack, processes) = deploy(Container::in_kubernetes);
    let mut total = 1; // The migration's.
    for (role, process) in ROLES.into_iter().zip(&processes) {
        let fixed = manifest(role)["spec"]["replicas"].as_u64();
        let replicas = fixed.unwrap_or_else(|| number(&manifest("keda")["spec"]["maxReplicaCount"]));
        let each = connections(&stack, process);
        let most = each * (replicas + extra);
        let row = format!("| {role} | {each} | {replicas} | {most} |");
        assert!(page.contains(&row), "the page lacks {row}");
        total += most;
    }
    let budget = page.split("a budget of ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap();
    assert!(total <= budget.parse().unwrap() && page.contains(&format!("| {total} |")), "{total}");
}

#[test]
fn composes_database_has_room_for_as_many_consumers_as_stated() {
    let page = repository_file("docs/deployment.md");
    let stated = page.split("room for ").nth(1).and_then(|rest| rest.split(' ').next()).unwrap();
    let command = service("postgres")["command"].to_string();
    let limit = command.split("max_connections=").nth(1).and_then(|rest| rest.split('"').next()).unwrap();
    let (stack, processes) = deploy(Container::in_compose);
    let [ingest, coordinator, consumer] = processes.map(|process| connections(&stack, &process));
    assert!(ingest + coordinator + consumer * stated.parse::<u64>().unwrap() < limit.parse().unwrap());
}

#[test]
fn keda_sees_the_backlog_without_a_token_or_a_consumer() {
    let trigger = &manifest("keda")["spec"]["triggers"][0]["metadata"];
    assert_eq!(trigger["targetValue"], Container::in_kubernetes("consumer").setting("CONCURRENCY"));
    let url = reqwest::Url::parse(trigger["url"].as_str().unwrap()).unwrap();
    assert_eq!(url.path(), "/metrics");
    let host: Vec<_> = url.host_str().unwrap().split('.').collect();
    assert_eq!(manifest("kustomization")["namespace"], host[1]);
    let is_named = |object: &Value| object["kind"] == "Service" && object["metadata"]["name"] == host[0];
    let service = ROLES.into_iter().flat_map(manifests).find(is_named).unwrap()["spec"].clone();
    assert_eq!(service["ports"][0]["port"], url.port().unwrap());
    let behind = ROLES.iter().position(|role| service["selector"]["app.kubernetes.io/component"] == *role);

    let (stack, processes) = deploy(Container::in_kubernetes);
    let gauge = trigger["valueLocation"].as_str().unwrap();
    let wanted = || Scrape::of(&stack, &processes[behind.unwrap()]).sum(gauge);
    assert_eq!(wanted(), 0);
    processes[2].kill();
    // 10 MB, of which only two chunks enter the queue.
    let id = stack.submit("table=people", people(100).replace("Person", &"x".repeat(100_000)));
    let slots: u64 = trigger["targetValue"].as_str().unwrap().parse().unwrap();
    until("more than one consumer is wanted", || wanted() > slots);
    stack.serve("consumer", &[]);
    stack.wait(&id);
    until("none is wanted", || wanted() == 0);
}
