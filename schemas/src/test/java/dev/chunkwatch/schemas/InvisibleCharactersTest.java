package dev.chunkwatch.schemas;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class InvisibleCharactersTest {
  @Test
  void controlAndFormatCharactersAreShownAndAllOthersStay() {
    String emoji = Character.toString(0x1f600);
    String text = "é \033[2J\n" + (char) 0x9b + (char) 0x202e + emoji;

    assertThat(InvisibleCharacters.escape(text)).isEqualTo("é \\x1b[2J\\x0a\\x9b\\u202e" + emoji);
  }

  @Test
  void furtherCharactersAreShownBesideThem() {
    assertThat(InvisibleCharacters.escape("a<\tb", c -> c == '<')).isEqualTo("a\\x3c\\x09b");
  }
}
