"""Drives headless Chromium through its DevTools pipe, as a user at a window would."""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile

PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("GPROF_LITE_CHROMIUM") or next(
    filter(None, map(shutil.which, PROGRAMS)), None
)
PATIENCE = 120  # seconds
CTRL, SHIFT = 2, 8
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowDown": 40}  # those that the browser itself acts on


class Browser:
    """One tab. What it logs as an error is kept in `errors`, and what it asks for in `requests`."""

    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        # It reads descriptor 3 and writes to 4. Its sandbox does not start for root.
        self.process = subprocess.Popen(
            [
                *("sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", CHROMIUM),
                *("--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"),
                *("--disable-background-networking", f"--user-data-dir={self.folder.name}"),
                "--disable-features=IsolateSandboxedIframes",  # for enter_frame
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self.unread, self.last_id, self.session, self.frame = b"", 0, {}, {}
        self.errors, self.requests, self.loaded = [], [], False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
        with contextlib.suppress(OSError):  # its children may still be dying
            self.folder.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            piece = self.process.stdout.read(1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        method, about = message.get("method"), message.get("params")
        if method == "Runtime.exceptionThrown":
            self.errors.append(about["exceptionDetails"])
        elif method == "Log.entryAdded" and about["entry"]["level"] == "error":
            self.errors.append(about["entry"]["text"])
        elif method == "Network.requestWillBeSent":
            self.requests.append(about["request"]["url"])
        elif method == "Page.loadEventFired":
            self.loaded = True
        return message

    def call(self, method, **params):
        self.last_id += 1
        message = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def evaluate(self, expression):
        how = {"awaitPromise": True, "returnByValue": True, **self.frame}
        answer = self.call("Runtime.evaluate", expression=expression, **how)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def visit(self, url, width=1400, height=1400, scheme="light", scale=1):
        size = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])
        self.errors, self.requests, self.loaded = [], [], False
        self.call("Page.navigate", url=url)
        while not self.loaded:
            self.receive()

    def open(self, path, **window):
        """Waits until the page has drawn itself. Expressions then have `timeline` and `flame`."""
        self.visit(path.as_uri(), **window)
        self.evaluate(
            """import("page/main.js").then(async (main) => {
              await main.opened;
              window.timeline = main.timeline;
              window.flame = main.flame;
            })"""
        )
        self.settle()

    def enter_frame(self):
        """From now on, expressions see the document of the page's one frame."""
        (child,) = self.call("Page.getFrameTree")["frameTree"]["childFrames"]
        world = self.call("Page.createIsolatedWorld", frameId=child["frame"]["id"])
        self.frame = {"contextId": world["executionContextId"]}

    def settle(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def texts(self, selector):
        nodes = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{nodes}].map((node) => node.textContent)")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def drag(self, start, end, modifiers=0):
        self.mouse("Pressed", *start, button="left", clickCount=1, modifiers=modifiers)
        self.mouse("Moved", *end, button="left", modifiers=modifiers)
        self.mouse("Released", *end, button="left", clickCount=1, modifiers=modifiers)
        self.settle()

    def click_at(self, point):
        self.drag(point, point)

    def click(self, selector):
        self.click_at(
            self.evaluate(
                f"""{{
                  const node = document.querySelector({json.dumps(selector)});
                  node.scrollIntoView({{ block: "nearest" }});
                  const box = node.getBoundingClientRect();
                  [box.x + box.width / 2, box.y + box.height / 2];
                }}"""
            )
        )

    def press(self, *keys, modifiers=0):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            text = {"text": "\r"} if key == "Enter" else {}
            self.call(
                "Input.dispatchKeyEvent", type="keyDown", modifiers=modifiers, **event, **text
            )
            self.call("Input.dispatchKeyEvent", type="keyUp", modifiers=modifiers, **event)
        self.settle()

    def type(self, selector, text):
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)
        self.settle()
