package dev.chunkwatch.formats.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListingPageTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"2024-02-29T17:50:31.042Z", "2024-02-29T17:50:31Z", "2024-02-29T17:50:31+01:00"})
  void readsTheTimeOfAnObject(String time) throws IOException {
    assertThat(pageWith(time).items().get(0).modifiedMillis())
        .isEqualTo(Instant.parse(time).toEpochMilli());
  }

  @ParameterizedTest
  @ValueSource(strings = {"2024-13-29T17:50:31.042Z", "2024-xx-29T17:50:31.042Z", "today"})
  void refusesWhatIsNoTime(String time) {
    assertThatThrownBy(() -> pageWith(time)).hasMessageContaining("malformed");
  }

  private static ListingPage pageWith(String time) throws IOException {
    String xml =
        "<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>a</Key><Size>1</Size>"
            + "<LastModified>%s</LastModified></Contents></ListBucketResult>".formatted(time);
    return ListingPage.parse(new ByteArrayInputStream(xml.getBytes(UTF_8)), "");
  }
}
