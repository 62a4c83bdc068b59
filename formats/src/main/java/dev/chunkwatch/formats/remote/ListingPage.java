package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/**
 * One answer to S3's ListObjectsV2. A page can be short or empty and still not be the last.
 *
 * @param next the token of the next page; empty after the last
 */
record ListingPage(List<Listing.Item> items, String next) {
  private static final String USUAL_TIME = "2000-12-31T23:59:59.999Z";

  /** Anything but a whole listing fails, since a key that is left out would pass for absent. */
  static ListingPage parse(InputStream body, String prefix) throws IOException {
    try {
      return read(
          XmlElement.parse(new String(body.readAllBytes(), StandardCharsets.UTF_8)), prefix);
    } catch (IllegalArgumentException | DateTimeException e) {
      throw malformed();
    }
  }

  private static ListingPage read(XmlElement page, String prefix) throws IOException {
    String truncated = page.textOf("IsTruncated");
    String next = truncated.equals("true") ? page.textOf("NextContinuationToken") : "";
    if (!page.name().equals("ListBucketResult") || (!truncated.equals("false") && next.isEmpty())) {
      throw malformed();
    }
    boolean encoded = page.textOf("EncodingType").equals("url");
    List<Listing.Item> items = new ArrayList<>();
    for (XmlElement entry : page.children()) {
      boolean isObject = entry.name().equals("Contents");
      if (!isObject && !entry.name().equals("CommonPrefixes")) {
        continue;
      }
      String given = entry.textOf(isObject ? "Key" : "Prefix");
      String key = encoded ? URLDecoder.decode(given, StandardCharsets.UTF_8) : given;
      if (!key.startsWith(prefix)) {
        throw malformed();
      }
      String modified = entry.textOf("LastModified");
      items.add(
          new Listing.Item(
              key.substring(prefix.length()),
              isObject ? Long.parseLong(entry.textOf("Size")) : 0,
              Listing.tag(entry.textOf("ETag")),
              modified.isEmpty() ? 0 : millis(modified)));
    }
    return new ListingPage(items, next);
  }

  /** The general parser would take longer over a page's times than all the rest does. */
  private static long millis(String time) {
    if (time.length() != USUAL_TIME.length() || !time.endsWith("Z")) {
      return Instant.parse(time).toEpochMilli();
    }
    LocalDateTime utc =
        LocalDateTime.of(
            Integer.parseInt(time, 0, 4, 10),
            Integer.parseInt(time, 5, 7, 10),
            Integer.parseInt(time, 8, 10, 10),
            Integer.parseInt(time, 11, 13, 10),
            Integer.parseInt(time, 14, 16, 10),
            Integer.parseInt(time, 17, 19, 10));
    return utc.toEpochSecond(ZoneOffset.UTC) * 1000 + Integer.parseInt(time, 20, 23, 10);
  }

  private static RequestFailure malformed() {
    return new RequestFailure("the server's listing is cut short or malformed", true);
  }
}
