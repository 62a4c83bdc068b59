package dev.chunkwatch.cli.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionFactory;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.ImmutableCapabilities;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.remote.RemoteWebDriver;

/** The headless Chromium on the PATH. Pages change under it, so whatever it does, it retries. */
final class Browser implements AutoCloseable {
  private static final Pattern LISTENING = Pattern.compile("successfully on port (\\d+)");
  private static final int PHONE_WIDTH = 360;
  private static final String TOO_WIDE =
      """
      return [...document.querySelectorAll('html, .top, .card, .tile, .scroll, dialog[open]')]
        .filter(box => box.scrollWidth > box.clientWidth)
        .map(box => box.outerHTML.slice(0, 200))""";

  private final Command.Running service;
  private final RemoteWebDriver driver;

  Browser() throws IOException {
    Path chromium = Project.program("chromium");
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--window-size=1280,1000"));
    if (Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0)) {
      flags.add("--no-sandbox");
    }
    service = Command.of(Project.program("chromedriver"), "--port=0").start();
    Matcher port = patiently().until(() -> LISTENING.matcher(service.out()), Matcher::find);
    Map<String, Object> options = Map.of("binary", chromium.toString(), "args", flags);
    driver =
        new RemoteWebDriver(
            URI.create("http://127.0.0.1:" + port.group(1)).toURL(),
            new ImmutableCapabilities("browserName", "chrome", "goog:chromeOptions", options),
            false);
  }

  void open(String address) {
    driver.get(address);
  }

  String address() {
    return driver.getCurrentUrl();
  }

  Object script(String body) {
    return driver.executeScript(body);
  }

  /** The text of all that a selector matches now, a line each. */
  String text(String selector) {
    return (String)
        driver.executeScript(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent).join('\\n')",
            selector);
  }

  int count(String selector) {
    return driver.findElements(By.cssSelector(selector)).size();
  }

  /** Waits until what a selector matches holds each of these texts. */
  void sees(String selector, String... texts) {
    patiently().untilAsserted(() -> assertThat(text(selector)).as(selector).contains(texts));
  }

  void click(String selector) {
    patiently().untilAsserted(() -> driver.findElement(By.cssSelector(selector)).click());
  }

  /** Follows the link that has exactly this text, inside what a selector matches. */
  void follow(String selector, String text) {
    patiently()
        .untilAsserted(
            () ->
                driver
                    .findElement(By.cssSelector(selector))
                    .findElement(By.linkText(text))
                    .click());
  }

  /**
   * Checks that the page is whole on a phone: nothing sticks out, is cut off or scrolls sideways.
   */
  void assertFitsAPhone() {
    Dimension desktop = driver.manage().window().getSize();
    driver.manage().window().setSize(new Dimension(PHONE_WIDTH, desktop.height));
    try {
      patiently().until(() -> script("return innerWidth"), Long.valueOf(PHONE_WIDTH)::equals);
      assertThat((List<?>) script(TOO_WIDE)).as(address()).isEmpty();
    } finally {
      driver.manage().window().setSize(desktop);
    }
  }

  void type(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  @Override
  public void close() {
    driver.quit();
    service.close();
  }

  static ConditionFactory patiently() {
    return await()
        .atMost(Site.TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(250))
        .ignoreExceptionsInstanceOf(WebDriverException.class);
  }
}
