package dev.chunkwatch.queries.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class PersonalTokensTest {
  private static final Instant EXPIRY = Instant.parse("2030-01-01T00:00:00Z");
  private static final Instant BEFORE = EXPIRY.minusSeconds(1);

  private final PersonalTokens tokens = new PersonalTokens("the key");

  @Test
  void aTokenNamesItsViewerUntilItExpires() {
    for (Viewer viewer : List.of(new Viewer("a.da@ü", false), new Viewer("ops", true))) {
      String token = tokens.sign(viewer, EXPIRY);

      assertThat(token).matches("[\\w.-]+");
      assertThat(tokens.verify(token, BEFORE)).contains(viewer);
      assertThat(tokens.verify(token, EXPIRY)).isEmpty();
    }
  }

  @Test
  void aChangedTokenOrOneOfAnotherKeyIsNobodys() {
    Viewer ada = new Viewer("ada", false);
    String token = tokens.sign(ada, EXPIRY);

    assertThat(
            List.of(
                token.replaceFirst("user", "operator"),
                token.replaceFirst("\\.1", ".2"),
                token.substring(0, token.length() - 1),
                new PersonalTokens("another key").sign(ada, EXPIRY),
                "",
                "..."))
        .allMatch(bad -> tokens.verify(bad, BEFORE).isEmpty());
  }
}
