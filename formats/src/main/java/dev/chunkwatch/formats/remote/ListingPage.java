package dev.chunkwatch.formats.remote;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/**
 * One answer to S3's ListObjectsV2. A page can be short or empty and still not be the last.
 *
 * @param next the token of the next page; empty after the last
 */
record ListingPage(List<Listing.Item> items, String next) {
  private static final String USUAL_TIME = "2000-12-31T23:59:59.999Z";

  /** Anything but a whole listing fails, since a key that is left out would pass for absent. */
  static ListingPage parse(InputStream body, String prefix) throws IOException {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    try {
      return read(
          factory.createXMLStreamReader(new ByteArrayInputStream(body.readAllBytes())), prefix);
    } catch (XMLStreamException | IllegalArgumentException | DateTimeException e) {
      throw malformed();
    }
  }

  /** Loads the XML parser, which is slow to start. */
  static void prepare() {
    try {
      parse(new ByteArrayInputStream("<none/>".getBytes(StandardCharsets.UTF_8)), "");
    } catch (IOException e) {
      // It is no listing.
    }
  }

  private static ListingPage read(XMLStreamReader xml, String prefix)
      throws XMLStreamException, IOException {
    xml.nextTag();
    if (!xml.getLocalName().equals("ListBucketResult")) {
      throw malformed();
    }
    List<Map<String, String>> entries = new ArrayList<>();
    Map<String, String> page = fields(xml, entries);
    String truncated = page.getOrDefault("IsTruncated", "");
    String next = truncated.equals("true") ? page.getOrDefault("NextContinuationToken", "") : "";
    if (!truncated.equals("false") && next.isEmpty()) {
      throw malformed();
    }
    boolean encoded = page.getOrDefault("EncodingType", "").equals("url");
    List<Listing.Item> items = new ArrayList<>();
    for (Map<String, String> entry : entries) {
      String given = entry.getOrDefault("Key", entry.getOrDefault("Prefix", ""));
      String key = encoded ? URLDecoder.decode(given, StandardCharsets.UTF_8) : given;
      if (!key.startsWith(prefix)) {
        throw malformed();
      }
      String modified = entry.get("LastModified");
      items.add(
          new Listing.Item(
              key.substring(prefix.length()),
              entry.containsKey("Key") ? Long.parseLong(entry.getOrDefault("Size", "")) : 0,
              Listing.tag(entry.getOrDefault("ETag", "")),
              modified == null ? 0 : millis(modified)));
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

  /** Reads to the end of the element at hand, and gives the text of each of its children. */
  private static Map<String, String> fields(XMLStreamReader xml, List<Map<String, String>> entries)
      throws XMLStreamException {
    Map<String, String> fields = new HashMap<>();
    while (xml.nextTag() == XMLStreamConstants.START_ELEMENT) {
      String name = xml.getLocalName();
      if (name.equals("Contents") || name.equals("CommonPrefixes")) {
        entries.add(fields(xml, entries));
        continue;
      }
      StringBuilder text = new StringBuilder();
      for (int depth = 1; depth > 0; ) {
        switch (xml.next()) {
          case XMLStreamConstants.START_ELEMENT -> depth++;
          case XMLStreamConstants.END_ELEMENT -> depth--;
          case XMLStreamConstants.CHARACTERS, XMLStreamConstants.CDATA ->
              text.append(xml.getText());
          default -> {}
        }
      }
      fields.put(name, text.toString());
    }
    return fields;
  }

  private static RequestFailure malformed() {
    return new RequestFailure("the server's listing is cut short or malformed", true);
  }
}
