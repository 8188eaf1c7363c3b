//! Headless Chromium, driven over a pipe by its DevTools protocol. `ASIS_TEST_CHROMIUM` chooses it.

use crate::common::{Project, wait_until};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

const FLAGS: [&str; 10] = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1280,900",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    events: Vec<Value>,
}

impl Browser {
    /// On the project's report, which it writes first.
    pub fn open(project: &Project) -> Self {
        project.asis(&["report", "--html", "report.html"]).assert().success();
        let mut browser = Self::start(project);
        browser.load(&project.path("report.html"));
        browser
    }

    /// With its profile beside the project.
    pub fn start(project: &Project) -> Self {
        let name = std::env::var("ASIS_TEST_CHROMIUM").unwrap_or("chromium".into());
        let chromium = which::which(&name).unwrap_or_else(|_| {
            panic!("this test needs {name}: install it or set ASIS_TEST_CHROMIUM")
        });
        let is_root = project.root.metadata().unwrap().uid() == 0;
        let mut command = project.command("sh");
        // It reads descriptor 3 and writes descriptor 4.
        command.args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        command.arg(chromium).args(FLAGS).args(is_root.then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", project.beside("profile").display()));
        command.env("TMPDIR", project.beside("")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.process_group(0).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self { child, answers, session: Value::Null, events: Vec::new() };

        let target = browser.send("Target.createTarget", json!({"url": "about:blank"}));
        let target = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = browser.send("Target.attachToTarget", target)["sessionId"].take();
        for domain in ["Runtime", "Log", "Network"] {
            browser.send(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    /// Waits until the whole file is read and the overview is drawn.
    pub fn load(&mut self, report: &Path) {
        self.send("Page.navigate", json!({"url": format!("file://{}", report.display())}));
        self.wait_for(".tile");
        wait_until("the page is read", || self.run("document.readyState") == "complete");
        self.run("new Promise(done => requestAnimationFrame(() => setTimeout(done)))");
    }

    pub fn send(&mut self, method: &str, parameters: Value) -> Value {
        let mut message = json!({"id": 1, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        write!(self.child.stdin.as_mut().unwrap(), "{message}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
            let mut answer: Value = serde_json::from_slice(&bytes).unwrap();
            if answer["id"] == 1 {
                assert!(answer["error"].is_null(), "{method}: {answer}");
                return answer["result"].take();
            }
            self.events.push(answer);
        }
    }

    pub fn run(&mut self, script: &str) -> Value {
        let parameters = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.send("Runtime.evaluate", parameters);
        assert!(answer["exceptionDetails"].is_null(), "{script}: {answer}");
        answer["result"]["value"].take()
    }

    /// Of every element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("document.querySelectorAll({})", json!(selector));
        serde_json::from_value(self.run(&format!("[...{all}].map(it => it.textContent)"))).unwrap()
    }

    pub fn wait_for(&mut self, selector: &str) -> String {
        let mut texts = Vec::new();
        wait_until(&format!("the page has {selector}"), || {
            texts = self.texts(selector);
            let thrown = self.events.iter().find(|it| it["method"] == "Runtime.exceptionThrown");
            assert_eq!(thrown, None);
            !texts.is_empty()
        });
        texts.join("\n")
    }

    /// With the mouse, near the element's top left corner.
    pub fn click(&mut self, selector: &str) {
        self.wait_for(selector);
        let place = self.run(&format!(
            "{{ const it = document.querySelector({}); it.scrollIntoView({{block: 'center'}});
               const [{{x, y}}] = it.getClientRects(); [x + 6, y + 6] }}",
            json!(selector)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": place[0], "y": place[1], "button": "left", "clickCount": 1});
            self.send("Input.dispatchMouseEvent", event);
        }
    }

    /// The link with this text.
    pub fn follow(&mut self, text: &str) {
        let is_there = self.run(&format!(
            "[...document.querySelectorAll('main a')].find(it => it.textContent === {})
                ?.toggleAttribute('data-next', true)",
            json!(text)
        ));
        assert_eq!(is_there, true, "no link {text} in {:?}", self.texts("main"));
        self.click("[data-next]");
    }

    /// Returns once the earlier view is drawn.
    pub fn back(&mut self) {
        self.run("history.back(); new Promise(done => onpopstate = () => done())");
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let screen =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.send("Emulation.setDeviceMetricsOverride", screen);
    }

    /// Asserts that there are such elements, and that each is drawn between the window's left and
    /// right edges. With `is_on_screen`, between its top and bottom too.
    #[track_caller]
    pub fn assert_in_view(&mut self, selector: &str, is_on_screen: bool) {
        self.wait_for(selector);
        let astray = self.run(&format!(
            "[...document.querySelectorAll({})].filter(it => {{
                const {{left, right, top, bottom, width}} = it.getBoundingClientRect();
                return !width || left < 0 || right > innerWidth
                    || ({is_on_screen} && (top < 0 || bottom > innerHeight));
            }}).map(it => it.textContent)",
            json!(selector)
        ));
        assert_eq!(astray, json!([]), "{selector}");
    }

    /// A key by its name, such as `/` or `Enter`.
    pub fn press(&mut self, key: &str) {
        let (text, code) = match key {
            "Enter" => ("\r", 13),
            "Tab" => ("", 9),
            "ArrowDown" => ("", 40),
            character => (character, 0),
        };
        let event =
            json!({"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code});
        self.send("Input.dispatchKeyEvent", event);
    }

    pub fn search(&mut self, text: &str) {
        self.run("document.activeElement.blur()");
        self.press("/");
        self.send("Input.insertText", json!({"text": text}));
    }

    /// Asserts that the console is empty, and that nothing but the file was asked for.
    pub fn assert_quiet(&mut self) {
        let own = self.run("location.href.split('#')[0]");
        let of = |method| self.events.iter().filter(move |it| it["method"] == method);
        let said = ["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"];
        assert_eq!(said.into_iter().flat_map(of).next(), None);
        let urls = of("Network.requestWillBeSent").map(|it| &it["params"]["request"]["url"]);
        let mut urls = Vec::from_iter(urls.filter(|url| *url != "data:,"));
        urls.dedup();
        assert_eq!(urls, [&own]);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let group = nix::unistd::Pid::from_raw(self.child.id().cast_signed());
        let _ = nix::sys::signal::killpg(group, nix::sys::signal::SIGKILL);
        let _ = self.child.wait();
    }
}
