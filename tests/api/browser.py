"""Debian's Chromium, with a video file for a camera."""

import cv2
from selenium import webdriver
from selenium.common import TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

PATIENCE_SECONDS = 30


def write_camera_file(path, frames):
    """RGB frames as YUV4MPEG2, which Chromium plays in a loop."""
    height, width = frames[0].shape[:2]
    body = b"".join(b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420).tobytes() for frame in frames)
    path.write_bytes(f"YUV4MPEG2 W{width} H{height} F15:1 Ip A1:1 C420jpeg\n".encode() + body)
    return path


class Browser:
    def __init__(self, camera_file):
        options = webdriver.ChromeOptions()
        options.binary_location = "/usr/bin/chromium"
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for switch in (
            "headless",
            "no-sandbox",  # it cannot start as root with one
            "disable-gpu",
            "disable-dev-shm-usage",
            "no-proxy-server",
            "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "use-fake-ui-for-media-stream",
            "use-fake-device-for-media-stream",
            f"use-file-for-fake-video-capture={camera_file}",
        ):
            options.add_argument(f"--{switch}")
        self.driver = webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver"))
        self.run = self.driver.execute_script

    def open(self, url, width=1280, height=900):
        self.driver.get("about:blank")
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.get(url)
        self.wait(lambda: self.texts("h1"))

    def wait(self, condition):
        try:
            return WebDriverWait(self.driver, PATIENCE_SECONDS, 0.1).until(lambda _: condition())
        except TimeoutException as error:
            raise AssertionError(f"{self.text('main')}\n{self.faults()}") from error

    def find(self, selector, index=0):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)[index]

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def expect(self, selector, text):
        self.wait(lambda: text in self.text(selector))

    def figure(self, label):
        """The number under a label, or 0 while there is none."""
        shown = dict(zip(self.texts("dt"), self.texts("dd"), strict=True))[label]
        return float(shown.strip("\N{EN DASH}°% pxms") or 0)

    def image_width(self, alt):
        return self.run("return [...document.images].find(i => i.alt == arguments[0]).naturalWidth", alt)

    def press(self, text):
        self.driver.find_element(By.XPATH, f"//*[self::button or self::a][.='{text}']").click()

    def type(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.TAB)

    def choose(self, label, *files):
        """Gives files to the picker behind a button."""
        self.driver.find_element(By.XPATH, f"//button[.='{label}']/../input").send_keys("\n".join(map(str, files)))

    def drag(self, box, size):
        """Over a box of a frame of this size."""
        canvas = self.find(".stage canvas")
        scale = min(canvas.size["width"] / size[0], canvas.size["height"] / size[1])
        x, y, width, height = box
        actions = webdriver.ActionChains(self.driver, duration=0)
        actions.move_to_element_with_offset(canvas, (x - size[0] / 2) * scale, (y - size[1] / 2) * scale)
        actions.click_and_hold().move_by_offset(round(width * scale), round(height * scale)).release().perform()

    def faults(self):
        """Script errors and breaches of the Content-Security-Policy since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]
