package dev.chunkwatch.journal;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * Writes the journal format as a C header, for the capture library's build: the constants of {@link
 * Entry}, {@link Segment} and {@link Spool}, and a {@code journal_NAME} function per entry.
 */
public final class CHeader {
  private static final String PREAMBLE =
      """
      /* Generated from dev.chunkwatch.journal.Entry, which documents it. Do not edit. */
      #pragma once
      #include <stdbool.h>
      #include <stdint.h>
      #include <string.h>

      _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the journal is little-endian");

      /* Makes room for an entry and writes its head. Returns where its body goes, or NULL. */
      unsigned char *journal_begin(uint16_t code, size_t body_bytes);
      /* Commits the entry that journal_begin made room for. The agent is rung for an urgent one. */
      void journal_commit(bool urgent);

      /* Not strnlen, whose bound GCC holds against any shorter array. */
      static inline uint16_t journal_bytes(const char *string, uint16_t most)
      {
          size_t bytes = strlen(string);
          return bytes < most ? (uint16_t)bytes : most;
      }

      static inline unsigned char *journal_put(unsigned char *at, const void *value, size_t bytes)
      {
          return (unsigned char *)memcpy(at, value, bytes) + bytes;
      }

      """;

  private CHeader() {}

  /** The one argument is the file to write. */
  public static void main(String[] arguments) throws IOException, IllegalAccessException {
    StringBuilder header = new StringBuilder(PREAMBLE);
    for (Class<?> type :
        List.of(
            Entry.class,
            EntryType.class,
            Segment.class,
            JournalName.class,
            Spool.class,
            Recording.class)) {
      header.append(constants(type));
    }
    Arrays.stream(Entry.class.getDeclaredClasses())
        .filter(Class::isEnum)
        .sorted(Comparator.comparing(Class::getName))
        .forEach(type -> header.append(enumeration(type)));
    for (EntryType type : EntryType.ALL) {
      String name = snake(type.name()).toUpperCase(Locale.ROOT);
      header.append("\n#define CODE_%s %d".formatted(name, type.code())).append(function(type));
    }
    Path file = Path.of(arguments[0]).toAbsolutePath();
    Files.createDirectories(file.getParent());
    Files.writeString(file, header);
  }

  private static String constants(Class<?> type) throws IllegalAccessException {
    StringBuilder lines = new StringBuilder();
    for (Field field : type.getDeclaredFields()) {
      int modifiers = field.getModifiers();
      if (Modifier.isStatic(modifiers) && !Modifier.isPrivate(modifiers)) {
        String value = literal(field.get(null));
        if (!value.isEmpty()) {
          lines.append("#define %s_%s %s\n".formatted(upper(type), field.getName(), value));
        }
      }
    }
    return lines + "\n";
  }

  /** A value as a C literal, or an empty string if it has none. */
  private static String literal(Object value) {
    if (value instanceof List<?> list && list.get(0) instanceof String) {
      return list.stream().map(CHeader::literal).collect(joining(", ", "{", "}"));
    } else if (value instanceof String) {
      return "\"" + value + "\"";
    } else if (value instanceof Long) {
      return "INT64_C(" + value + ")";
    }
    return value instanceof Integer ? value.toString() : "";
  }

  private static String enumeration(Class<?> type) {
    return Arrays.stream(type.getEnumConstants())
        .map(constant -> upper(type) + "_" + constant)
        .collect(joining(", ", "enum " + snake(type.getSimpleName()) + " { ", " };\n"));
  }

  private static String function(EntryType type) {
    StringBuilder lengths = new StringBuilder();
    StringBuilder size = new StringBuilder("0");
    StringBuilder puts = new StringBuilder();
    for (RecordComponent component : type.components()) {
      String name = snake(component.getName());
      if (component.getType() == String.class) {
        lengths.append(
            "    uint16_t %1$s_bytes = journal_bytes(%1$s, ENTRY_TYPE_MAX_STRING_BYTES);\n"
                .formatted(name));
        size.append(" + 2 + (size_t)%s_bytes".formatted(name));
        puts.append(
            "    at = journal_put(journal_put(at, &%1$s_bytes, 2), %1$s, %1$s_bytes);\n"
                .formatted(name));
      } else {
        int bytes =
            component.getType() == long.class ? 8 : component.getType() == int.class ? 4 : 1;
        size.append(" + ").append(bytes);
        puts.append("    at = journal_put(at, &%s, %d);\n".formatted(name, bytes));
      }
    }
    String parameters = type.components().stream().map(CHeader::parameter).collect(joining(", "));
    return """

    /* Returns whether the entry was written. */
    static inline bool journal_%s(%s)
    {
    %s    unsigned char *at = journal_begin(%d, %s);
        if (!at)
            return false;
    %s    journal_commit(%b);
        return true;
    }
    """
        .formatted(
            snake(type.name()), parameters, lengths, type.code(), size, puts, !type.isPlain());
  }

  private static String parameter(RecordComponent component) {
    String type =
        switch (component.getType().getSimpleName()) {
          case "int" -> "int32_t ";
          case "long" -> "int64_t ";
          case "boolean" -> "bool ";
          case "String" -> "const char *";
          default -> "enum " + snake(component.getType().getSimpleName()) + " ";
        };
    return type + snake(component.getName());
  }

  private static String upper(Class<?> type) {
    return snake(type.getSimpleName()).toUpperCase(Locale.ROOT);
  }

  private static String snake(String camel) {
    return camel.replaceAll("(?<=[a-z])(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
  }
}
