package dev.chunkwatch.formats.remote;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.format.DateTimeParseException;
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
  /** Anything but a whole listing fails, since a key that is left out would pass for absent. */
  static ListingPage parse(InputStream body, String prefix) throws IOException {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    try {
      return read(
          factory.createXMLStreamReader(new ByteArrayInputStream(body.readAllBytes())), prefix);
    } catch (XMLStreamException | IllegalArgumentException | DateTimeParseException e) {
      throw malformed();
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
              modified == null ? 0 : Instant.parse(modified).toEpochMilli()));
    }
    return new ListingPage(items, next);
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
