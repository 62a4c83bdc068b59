package dev.chunkwatch.schemas;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class InvisibleTest {
  @Test
  void controlAndFormatCharactersAreShownAndAllOthersStay() {
    String emoji = Character.toString(0x1f600);
    String text = "é \033[2J\n" + (char) 0x9b + (char) 0x202e + emoji;

    assertThat(Invisible.escape(text)).isEqualTo("é \\x1b[2J\\x0a\\x9b\\u202e" + emoji);
  }

  @Test
  void furtherCharactersAreShownBesideThem() {
    assertThat(Invisible.escape("a<\tb", c -> c == '<')).isEqualTo("a\\x3c\\x09b");
  }
}
