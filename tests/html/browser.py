"""Headless Chromium, driven through its DevTools pipe. It opens files, and resolves no host."""

import fcntl
import json
import os
import select
import signal
import subprocess

TIMEOUT_SECONDS = 120
OPTIONS = [
    "--headless",
    "--no-sandbox",  # it has none for root, nor in most containers
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
PROBLEMS = ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")


class Browser:
    def __init__(self, program, folder):
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()
        # It wants them as 3 and 4.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (commands, answers)]
        script = f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}'
        self.process = subprocess.Popen(
            ["bash", "-c", script, "bash", program, *OPTIONS, f"--user-data-dir={folder}"],
            pass_fds=ends,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        for end in (commands, answers, *ends):
            os.close(end)
        self.pending, self.events, self.count, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.commands)
        os.close(self.answers)

    def receive(self):
        while b"\0" not in self.pending:
            assert select.select([self.answers], [], [], TIMEOUT_SECONDS)[0], "Chromium is silent"
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium has ended"
            self.pending += more
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.count += 1
        message = {"id": self.count, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.count:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path, width=1280, scheme="light"):
        size = {"width": width, "height": 1400, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.use_scheme(scheme)
        self.events.clear()
        self.url = path.as_uri()
        # The page before it may still report that it has loaded.
        loaded = self.call("Page.navigate", url=self.url)["loaderId"], "load"
        while loaded not in ((e["loaderId"], e["name"]) for e in self.seen("Page.lifecycleEvent")):
            self.receive()
        self.check()
        return self

    def use_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def check(self):
        """Waits until the page is drawn. It must have had no error, and have asked for nothing."""
        self("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert self.seen(*PROBLEMS) == []
        requests = self.seen("Network.requestWillBeSent")
        assert [request["request"]["url"] for request in requests] == [self.url]

    def __call__(self, script):
        options = {"returnByValue": True, "awaitPromise": True}
        answer = self.call("Runtime.evaluate", expression=script, **options)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self(f"[...document.querySelectorAll({selector!r})].map((e) => e.textContent)")

    def box(self, selector):
        return self(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def drag(self, start, end, **more):
        for kind, place in (("Pressed", start), ("Moved", end), ("Released", end)):
            self.mouse(kind, *place, button="left", clickCount=1, **more)
        self.check()

    def click(self, selector):
        box = self.box(selector)
        middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.drag(middle, middle)

    def press(self, selector, key, **more):
        self(f"document.querySelector({selector!r}).focus()")
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **more)
        self.check()
