package dev.chunkwatch.cli.verify;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class PlainCommandLineTest {
  @ParameterizedTest
  @ValueSource(strings = {"a.h5", "--json a.h5", "a.h5 --json s3://b/c", "@a verify"})
  void meansWhatTheParserTakesItFor(String words) {
    VerifyCommand parsed = new VerifyCommand();
    new CommandLine(parsed).setExpandAtFiles(false).parseArgs(words.split(" ", -1));

    assertThat(VerifyCommand.ifPlain(List.of(("verify " + words).split(" ", -1))).orElseThrow())
        .usingRecursiveComparison()
        .isEqualTo(parsed);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"verify", "verify --json", "verify --json --json a", "verify -- a", "salvage a"})
  void anyOtherIsLeftToTheParser(String words) {
    assertThat(VerifyCommand.ifPlain(List.of(words.split(" ", -1)))).isEmpty();
  }
}
