package dev.chunkwatch.formats.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListingPageTest {
  private static final String PAGE =
      """
      <?xml version="1.0" encoding="UTF-8"?>
      <!-- <Contents> -->
      <s3:ListBucketResult xmlns:s3="http://s3.example/doc/">
        <s3:Prefix/><IsTruncated>true</IsTruncated><Marker />
        <NextContinuationToken>1&lt;2&gt;</NextContinuationToken >
        <Contents><Owner><Key>other</Key></Owner><Key>p/ é&amp;&#65;&#x1F600;<![CDATA[<&>]]></Key>
          <ETag>&quot;abc&quot;</ETag><Size>12</Size></Contents>
        <CommonPrefixes><Prefix>p/it&apos;s/</Prefix></CommonPrefixes>
      </s3:ListBucketResult>""";

  @Test
  void readsEachWayToWriteXml() throws IOException {
    assertThat(parse(PAGE, "p/"))
        .isEqualTo(
            new ListingPage(
                List.of(
                    new Listing.Item(" é&A😀<&>", 12, Listing.tag("abc"), 0),
                    new Listing.Item("it's/", 0, 0, 0)),
                "1<2>"));
  }

  @Test
  void refusesAPageThatIsCutAnywhere() {
    for (int length = 0; length < PAGE.length(); length++) {
      String cut = PAGE.substring(0, length);
      assertThatThrownBy(() -> parse(cut, "p/")).as(cut).hasMessageContaining("malformed");
    }
  }

  @Test
  void refusesAMalformedPage() {
    for (String page :
        List.of(
            PAGE.replace("</Contents>", ""),
            PAGE.replace("</Size>", "</Key>"),
            PAGE.replace("<Size>12</Size>", ""),
            PAGE.replace("&amp;", "&own;"),
            PAGE.replace("&#65;", "&#-1;"),
            PAGE.replace("<!-- <Contents> -->", "<!DOCTYPE a>"),
            PAGE.replace("ListBucketResult", "html"),
            "<a>".repeat(100_000))) {
      assertThatThrownBy(() -> parse(page, "p/")).hasMessageContaining("malformed");
    }
  }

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
    return parse(xml, "");
  }

  private static ListingPage parse(String xml, String prefix) throws IOException {
    return ListingPage.parse(new ByteArrayInputStream(xml.getBytes(UTF_8)), prefix);
  }
}
