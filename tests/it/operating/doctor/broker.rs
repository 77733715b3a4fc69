//! What takes servers of a test's own: the broker's users and alarms, and PostgreSQL's restarts.

use lapin::options::QueueDeclareOptions;
use longshore_tests::{BreakableServers, Order, assert_counts, block_on, until};
use reqwest::Url;

use super::site::{PASSWORD, Site, documented, message, password_in, script};

fn mend_on_host(servers: &mut BreakableServers, site: &Site, code: &str) {
    servers.on_broker_host(&script(&site.doctor().find(&format!("broken broker {code}"))));
    // An alarm clears a moment later.
    until("the broker is well", || site.doctor().has("ok broker"));
}

/// The superuser's password, and the host.
fn login_at(site: &Site) -> String {
    format!("{}@{}", password_in(&site.servers.database_url), site.database_url().host_str().unwrap())
}

#[test]
fn a_url_that_ends_in_a_slash_gets_the_default_virtual_host() {
    let mut site = Site::empty();
    let mut url = Url::parse(&site.servers.amqp_url).unwrap();
    url.set_path("/");
    site.env.insert("LONGSHORE_AMQP_URL", url.to_string());
    let fix = script(&site.doctor().find("broken broker no_virtual_host"));
    assert!(fix.starts_with("export"), "{fix}");
    site.doctor_after(&fix.replace("PASSWORD", url.password().unwrap()), "").assert_ok("broker");
}

#[test]
fn a_healthy_broker_is_left_with_nothing_new() {
    let site = Site::empty();
    assert!(message(&site.doctor().assert_ok("broker").find("ok broker")).starts_with("RabbitMQ "));
    let (amqp, passive) = (site.amqp(), QueueDeclareOptions { passive: true, ..Default::default() });
    assert!(
        block_on(amqp.channel.queue_declare(amqp.full_name("stage"), passive, Default::default())).is_err()
    );
}

#[test]
fn the_brokers_refusals_are_mended_and_the_documented_permissions_are_enough() {
    let mut servers = BreakableServers::start();
    let mut site = Site::on(servers.servers.clone());
    site.cli(&["migrate"]).assert_code(0);
    site.run("create table t (id int primary key)");
    servers.on_broker_host(&site.spell(&documented("sh", "rabbitmqctl")));
    let mut url = Url::parse(&site.servers.amqp_url).unwrap();
    url.set_username(&site.spell("$app")).unwrap();
    url.set_path("longshore");
    url.set_password(Some("wrong")).unwrap();
    site.env.insert("LONGSHORE_AMQP_PREFIX", "longshore".to_owned());
    site.env.insert("LONGSHORE_AMQP_URL", url.to_string());
    site.mend("broken broker login_refused").assert_ok("broker");

    url.set_password(Some(PASSWORD)).unwrap();
    site.env.insert("LONGSHORE_AMQP_URL", url.to_string());
    site.start("ingest,consumer,coordinator");
    assert_counts(&site.load("table=t", "id\n1\n"), &[("inserted", 1)]);
    until("the events are published", || site.count("longshore.outbox") == 0);
    site.doctor().assert_ok("broker");

    url.set_path("it's%20mine");
    site.env.insert("LONGSHORE_AMQP_URL", url.to_string());
    site.env.insert("LONGSHORE_AMQP_PREFIX", "a+b (c)".to_owned());
    mend_on_host(&mut servers, &site, "no_virtual_host");
    for lacking in ["'' '.*' '.*'", "'.*' '^a.b' '.*'", "'.*' '^amq' '.*'", "'.*' '.*' ''"] {
        servers.on_broker_host(
            &site.spell(&format!("rabbitmqctl set_permissions -p \"it's mine\" $app {lacking}")),
        );
        site.doctor().find("broken broker missing_permission");
    }
    mend_on_host(&mut servers, &site, "missing_permission");
}

#[test]
fn an_alarm_a_queue_in_the_way_and_the_servers_own_settings_are_mended() {
    let mut servers = BreakableServers::start();
    let mut site = Site::on(servers.servers.clone());
    let (amqp, durable) = (site.amqp(), QueueDeclareOptions { durable: true, ..Default::default() });
    block_on(amqp.channel.queue_declare(amqp.full_name("dead"), durable, Default::default())).unwrap();
    mend_on_host(&mut servers, &site, "declared_otherwise");

    servers.order(Order::RaiseAlarm);
    until("the alarm is seen", || site.doctor().has("broken broker alarm"));
    assert!((0..3).all(|_| site.doctor().has("broken broker alarm")), "the alarm is seen only at times");
    mend_on_host(&mut servers, &site, "alarm");

    site.run("alter system set full_page_writes = off");
    site.run("select pg_reload_conf()");
    let torn_pages = || site.doctor().0.into_iter().find(|it| message(it).starts_with("full_page_writes"));
    site.follow(&longshore_tests::until_some("it is off", torn_pages), "");
    until("it is on", || torn_pages().is_none());

    // The command line holds max_connections at 400 here, so the fix can only be seen to be stored.
    site.cli(&["migrate"]).assert_code(0);
    site.env.insert("LONGSHORE_CONCURRENCY", "250".to_owned());
    site.start("consumer");
    site.start("consumer");
    let budget = site.doctor().find("warning connections connection_budget");
    assert!(message(&budget).contains("may open 504 "), "{budget}");
    site.follow(&budget, "");
    assert_eq!(site.count("pg_file_settings where name = 'max_connections' and setting::int > 1008"), 1);

    // With that file, it starts again as a standby.
    site.run(&format!("copy (select) to '{}/standby.signal'", site.rows("show data_directory")[0]));
    servers.order(Order::CrashDatabase);
    servers.order(Order::StartDatabase);
    let replica = site.doctor().find("broken database replica");
    site.run("select pg_promote()");
    site.doctor_after(&script(&replica).replace("PASSWORD@PRIMARY", &login_at(&site)), "")
        .assert_ok("database");
}
