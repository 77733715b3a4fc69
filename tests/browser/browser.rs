//! A real Chromium, driven as a person would: by what is written on the page.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use longshore_tests::{PATIENCE, Stack, block_on, until, until_some};
use serde_json::{Value, json};
use tempfile::TempDir;
use thirtyfour::prelude::*;

const FLAGS: [&str; 11] = [
    "--headless",
    "--window-size=1280,900",
    "--lang=en-US",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    // Nothing but the test's servers can be reached.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// Dropping it fails the test if the console has an error, such as a breach of the content security policy.
pub struct Browser {
    driver: WebDriver,
    home: TempDir,
    tolerated: Mutex<Vec<&'static str>>,
}

fn headless_shell() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut places = std::env::split_paths(&path).map(|directory| directory.join("chromium-headless-shell"));
    places.find(|place| place.exists()).expect("chromium-headless-shell is on PATH")
}

/// Its port. It draws one for IPv6, and exits if that number is taken for IPv4.
fn start_driver(stack: &Stack, home: &TempDir) -> Option<u16> {
    let mut command = Command::new("chromedriver");
    command.arg("--port=0").env("TMPDIR", home.path());
    let process = stack.launch("chromedriver", command);
    until_some("chromedriver listens", || match process.log() {
        log if log.contains("port not available") => Some(None),
        log => log.split_once("successfully on port ")?.1.split_once('.')?.0.parse().ok().map(Some),
    })
}

impl Browser {
    pub fn open(stack: &Stack, url: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let port = until_some("chromedriver finds a free port", || start_driver(stack, &home));
        let mut flags = FLAGS.map(str::to_owned).to_vec();
        flags.push(format!("--user-data-dir={}", home.path().join("profile").display()));
        flags.extend((home.path().metadata().unwrap().uid() == 0).then(|| "--no-sandbox".to_owned()));
        let mut capabilities = Capabilities::new();
        // It is Chromium without the window around the page, and starts in half the time.
        capabilities.set("browserName", "chrome-headless-shell").unwrap();
        capabilities.set("goog:chromeOptions", json!({"binary": headless_shell(), "args": flags})).unwrap();
        capabilities.set("goog:loggingPrefs", json!({"browser": "WARNING"})).unwrap();
        let client =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
        let session = WebDriver::builder(format!("http://127.0.0.1:{port}"), capabilities).client(client);
        let driver = block_on(session.connect()).expect("Chromium starts");
        let browser = Self { driver, home, tolerated: Mutex::default() };
        let downloads = json!({"behavior": "allow", "downloadPath": browser.home.path()});
        browser.devtools("Browser.setDownloadBehavior", downloads);
        browser.go(url);
        browser
    }

    pub fn go(&self, url: &str) {
        block_on(self.driver.goto(url)).unwrap();
    }

    /// That of the `<longshore-import>`.
    pub fn enter_frame(&self) {
        let script = "return document.querySelector('longshore-import').shadowRoot.firstChild";
        block_on(async { self.driver.execute(script, vec![]).await?.element()?.enter_frame().await })
            .unwrap();
    }

    pub fn leave_frame(&self) {
        block_on(self.driver.enter_default_frame()).unwrap();
    }

    /// Takes what the console has, up to an error that is expected.
    #[track_caller]
    pub fn until_logged(&self, text: &str) {
        let has_it =
            || block_on(self.driver.browser_log()).unwrap().iter().any(|entry| entry.message.contains(text));
        until(&format!("the console has {text:?}"), has_it);
    }

    pub fn reload(&self) {
        block_on(self.driver.refresh()).unwrap();
    }

    /// Chromium logs each failed request. This lets those through whose entry holds the text, such as `409`.
    pub fn tolerate(&self, failure: &'static str) {
        self.tolerated.lock().unwrap().push(failure);
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        block_on(self.driver.execute(format!("return {expression}"), vec![])).unwrap().json().clone()
    }

    /// The next POST arrives, but the page hears of a broken connection.
    pub fn lose_next_answer(&self) {
        self.eval(
            "(() => {
                const direct = fetch;
                window.fetch = async (url, init) => {
                    const answer = await direct(url, init);
                    if (init.method !== 'POST') return answer;
                    window.fetch = direct;
                    throw new TypeError();
                };
            })()",
        );
    }

    pub fn devtools(&self, command: &str, parameters: Value) {
        block_on(self.driver.cdp().send_raw(command, parameters)).unwrap();
    }

    /// What each match shows, with its white space as single spaces.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = self.eval(&format!(r"{all}.map(e => e.innerText.replace(/\s+/g, ' ').trim())"));
        serde_json::from_value(texts).unwrap()
    }

    pub fn shows(&self, selector: &str, text: &str) -> bool {
        self.texts(selector).iter().any(|shown| shown.contains(text))
    }

    #[track_caller]
    pub fn see(&self, selector: &str, text: &str) {
        until(&format!("{selector} shows {text:?}"), || self.shows(selector, text));
    }

    #[track_caller]
    pub fn see_count(&self, selector: &str, count: usize) {
        until(&format!("there are {count} of {selector}"), || self.texts(selector).len() == count);
    }

    /// Clicks a button or a link. While a dialog is open, only its own can be clicked.
    #[track_caller]
    pub fn press(&self, label: &str) {
        let path = format!(
            "//*[self::button or self::a or self::summary][normalize-space() = '{label}'][not(@aria-disabled = 'true')]\
             [ancestor::dialog or not(//dialog)]"
        );
        until(&format!("{label:?} can be pressed"), || {
            block_on(async { self.driver.find(By::XPath(&path)).await?.click().await }).is_ok()
        });
    }

    #[track_caller]
    fn field(&self, label: &str) -> WebElement {
        let path = format!("//*[@id = //label[normalize-space() = '{label}']/@for]");
        until_some(&format!("there is a field {label:?}"), || {
            block_on(self.driver.find(By::XPath(&path))).ok()
        })
    }

    /// Types over what a field holds.
    #[track_caller]
    pub fn fill(&self, label: &str, text: &str) {
        let field = self.field(label);
        block_on(field.send_keys(Key::Control + "a")).unwrap();
        block_on(field.send_keys(Key::Backspace + text)).unwrap();
    }

    #[track_caller]
    pub fn choose(&self, label: &str, value: &str) {
        let (field, option) = (self.field(label), format!("option[value={}]", json!(value)));
        until(&format!("{label:?} offers {value:?}"), || {
            block_on(async { field.find(By::Css(&option)).await?.click().await }).is_ok()
        });
    }

    #[track_caller]
    pub fn attach(&self, label: &str, path: &std::path::Path) {
        block_on(self.field(label).send_keys(path.to_str().unwrap())).unwrap();
    }

    /// What a field holds, or a select shows.
    #[track_caller]
    pub fn see_value(&self, label: &str, text: &str) {
        let control = format!(
            "[...document.querySelectorAll('label')].find(e => e.textContent === {})?.control",
            json!(label)
        );
        let shown =
            format!("(e => e?.selectedOptions?.[0]?.text ?? (e?.value || e?.placeholder))({control})");
        until(&format!("{label:?} has {text:?}"), || self.eval(&shown) == text);
    }

    /// From a dry run to the end of its import.
    #[track_caller]
    pub fn try_and_start(&self) {
        self.press("Dry run");
        self.press("Start import");
        self.see(".title", "Completed");
    }

    /// Types wherever the focus is.
    pub fn keys(&self, keys: impl Into<TypingData>) {
        block_on(self.driver.action_chain().send_keys(keys).perform()).unwrap();
    }

    pub fn focused(&self) -> String {
        self.eval("document.activeElement.innerText").as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn downloaded(&self, name: &str) -> String {
        let read = || std::fs::read(self.home.path().join(name)).ok().filter(|bytes| !bytes.is_empty());
        String::from_utf8_lossy(&until_some(&format!("{name} is downloaded"), read)).into_owned()
    }

    pub fn resize(&self, width: u32, height: u32) {
        let size = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size);
    }

    pub fn screenshot(&self) -> Vec<u8> {
        block_on(self.driver.screenshot_as_png()).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let log = block_on(self.driver.browser_log());
        let page = block_on(self.driver.execute("return document.body.innerText", vec![]));
        block_on(self.driver.clone().quit()).ok();
        if std::thread::panicking() {
            eprintln!(
                "--- the page ---\n{:?}\n--- its console ---\n{log:#?}",
                page.map(|text| text.json().clone())
            );
            return;
        }
        let (mut log, tolerated) = (log.unwrap(), self.tolerated.lock().unwrap());
        log.retain(|entry| {
            let reason = entry.message.split_once("Failed to load resource").map_or("", |(_, reason)| reason);
            !tolerated.iter().any(|failure| reason.contains(failure))
        });
        assert!(log.is_empty(), "the console has errors: {log:#?}");
    }
}
