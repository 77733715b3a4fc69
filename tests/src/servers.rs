//! Where the servers are.

use reqwest::Url;

#[derive(Clone, Debug)]
pub struct Servers {
    /// For a superuser.
    pub database_url: String,
    pub amqp_url: String,
    /// The product connects through this host and port, with this query, while a test's own SQL goes direct.
    pub pooler_url: Option<String>,
}

impl Servers {
    /// The servers that all tests share.
    pub fn shared() -> Self {
        let required = |name: &str| {
            std::env::var(name).unwrap_or_else(|_| {
                panic!(
                    "{name} is not set. Run deploy/local/test, or source the file from deploy/local/servers."
                )
            })
        };
        Self {
            database_url: required("LONGSHORE_TEST_DATABASE_URL"),
            amqp_url: required("LONGSHORE_TEST_AMQP_URL"),
            pooler_url: std::env::var("LONGSHORE_TEST_POOLER_URL").ok(),
        }
    }

    pub fn direct_url(&self, database: &str) -> Url {
        let mut url = Url::parse(&self.database_url).expect("the database's URL is valid");
        url.set_path(database);
        url
    }

    pub fn product_url(&self, database: &str) -> Url {
        let mut url = self.direct_url(database);
        if let Some(pooler) = &self.pooler_url {
            let pooler = Url::parse(pooler).expect("the pooler's URL is valid");
            url.set_host(pooler.host_str()).expect("the pooler's URL has a host");
            url.set_port(pooler.port()).expect("the database's URL takes a port");
            url.set_query(pooler.query());
        }
        url
    }
}
