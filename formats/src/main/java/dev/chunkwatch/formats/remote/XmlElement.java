package dev.chunkwatch.formats.remote;

import java.util.ArrayList;
import java.util.List;

/**
 * An element of the plain XML that S3 answers with. Attributes are ignored, and a document type is
 * refused. The JDK's parser takes longer to get up to speed than a small store takes to check.
 *
 * @param name without a namespace's prefix
 */
record XmlElement(String name, String text, List<XmlElement> children) {
  /**
   * @throws IllegalArgumentException if the root element is malformed or cut short
   */
  static XmlElement parse(String document) {
    try {
      Parser parser = new Parser(document);
      parser.readToTag(new StringBuilder());
      return parser.element(0);
    } catch (IndexOutOfBoundsException e) {
      throw new IllegalArgumentException("the XML is cut short", e);
    }
  }

  /** The text of the first child of this name; empty if there is none. */
  String textOf(String childName) {
    for (XmlElement child : children) {
      if (child.name.equals(childName)) {
        return child.text;
      }
    }
    return "";
  }

  private static final class Parser {
    private static final int MAX_DEPTH = 16;

    private final String xml;
    private int at;

    Parser(String xml) {
      this.xml = xml;
    }

    /** Reads the element whose start tag is next. */
    XmlElement element(int depth) {
      String tag = readUntil(1, ">");
      int nameEnd = 0;
      while (nameEnd < tag.length() && tag.charAt(nameEnd) > ' ' && tag.charAt(nameEnd) != '/') {
        nameEnd++;
      }
      String name = tag.substring(0, nameEnd);
      require(depth < MAX_DEPTH && !name.isEmpty() && name.charAt(0) != '!');
      StringBuilder text = new StringBuilder();
      List<XmlElement> children = new ArrayList<>();
      if (!tag.endsWith("/")) {
        for (readToTag(text); xml.charAt(at + 1) != '/'; readToTag(text)) {
          children.add(element(depth + 1));
        }
        require(readUntil(2, ">").trim().equals(name));
      }
      return new XmlElement(name.substring(name.indexOf(':') + 1), text.toString(), children);
    }

    /** Adds the text up to the next start or end tag. */
    void readToTag(StringBuilder text) {
      while (true) {
        int next = xml.indexOf('<', at);
        addUnescaped(xml.substring(at, next), text);
        at = next;
        if (xml.startsWith("<![CDATA[", at)) {
          text.append(readUntil("<![CDATA[".length(), "]]>"));
        } else if (xml.startsWith("<!--", at)) {
          readUntil("<!--".length(), "-->");
        } else if (xml.startsWith("<?", at)) {
          readUntil("<?".length(), "?>");
        } else {
          return;
        }
      }
    }

    /** Skips so many characters, and reads on to after {@code end}. Returns what lies between. */
    private String readUntil(int skipped, String end) {
      int stop = xml.indexOf(end, at + skipped);
      String between = xml.substring(at + skipped, stop);
      at = stop + end.length();
      return between;
    }

    private static void addUnescaped(String escaped, StringBuilder text) {
      int from = 0;
      for (int amp; (amp = escaped.indexOf('&', from)) >= 0; ) {
        int end = escaped.indexOf(';', amp);
        text.append(escaped.substring(from, amp));
        text.appendCodePoint(character(escaped.substring(amp + 1, end)));
        from = end + 1;
      }
      text.append(escaped.substring(from));
    }

    private static int character(String entity) {
      return switch (entity) {
        case "amp" -> '&';
        case "lt" -> '<';
        case "gt" -> '>';
        case "quot" -> '"';
        case "apos" -> '\'';
        default -> {
          require(entity.startsWith("#"));
          yield entity.startsWith("#x")
              ? Integer.parseInt(entity.substring(2), 16)
              : Integer.parseInt(entity.substring(1));
        }
      };
    }

    private static void require(boolean wellFormed) {
      if (!wellFormed) {
        throw new IllegalArgumentException("the XML is malformed");
      }
    }
  }
}
