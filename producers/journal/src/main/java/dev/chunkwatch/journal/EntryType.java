package dev.chunkwatch.journal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toUnmodifiableMap;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Encodes and decodes one kind of {@link Entry}, by its record's components. */
final class EntryType {
  /** Length, code and time. */
  static final int HEAD_BYTES = 12;

  /** A writer drops a longer entry, and a reader treats one as damage. */
  static final int MAX_BYTES = 24 << 10;

  /** Longer strings are cut, so that every entry's length fits its 16 bits. */
  static final int MAX_STRING_BYTES = 8192;

  static final List<EntryType> ALL =
      Arrays.stream(Entry.class.getPermittedSubclasses())
          .map(EntryType::new)
          .sorted(Comparator.comparingInt(EntryType::code))
          .toList();

  private static final Map<Integer, EntryType> BY_CODE =
      ALL.stream().collect(toUnmodifiableMap(EntryType::code, type -> type));
  private static final Map<Class<?>, EntryType> BY_CLASS =
      ALL.stream().collect(toUnmodifiableMap(type -> type.recordClass, type -> type));

  private static final EntryType WROTE = requireNonNull(BY_CLASS.get(Entry.Wrote.class));
  private static final int WROTE_BYTES = 26;

  private final Class<?> recordClass;
  private final int code;
  private final boolean plain;
  private final List<RecordComponent> components;
  private final Constructor<?> constructor;
  private final Class<?>[] types;

  private EntryType(Class<?> recordClass) {
    this.recordClass = recordClass;
    code = recordClass.getAnnotation(Entry.Code.class).value();
    plain = recordClass.getAnnotation(Entry.Code.class).plain();
    components = List.of(recordClass.getRecordComponents());
    constructor = recordClass.getDeclaredConstructors()[0];
    types = constructor.getParameterTypes();
  }

  static @Nullable EntryType withCode(int code) {
    return BY_CODE.get(code);
  }

  static EntryType of(Entry entry) {
    return entry instanceof Entry.Wrote ? WROTE : requireNonNull(BY_CLASS.get(entry.getClass()));
  }

  boolean isPlain() {
    return plain;
  }

  String name() {
    return recordClass.getSimpleName();
  }

  int code() {
    return code;
  }

  List<RecordComponent> components() {
    return components;
  }

  /** Writes a whole entry, head included, to a little-endian buffer. */
  static void encode(Entry entry, long time, ByteBuffer out) {
    EntryType type = of(entry);
    int start = out.position();
    out.putShort((short) 0).putShort((short) type.code).putLong(time);
    try {
      for (RecordComponent component : type.components) {
        put(component.getAccessor().invoke(entry), out);
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot read " + type.name(), e);
    }
    out.putShort(start, (short) (out.position() - start));
  }

  /**
   * Decodes the complete entries at the start of a buffer, passes each on with its offset, and
   * moves the buffer's position past them.
   */
  static void decodeAll(ByteBuffer window, JournalView.EntryConsumer sink) {
    while (window.remaining() >= HEAD_BYTES) {
      int at = window.position();
      int length = Short.toUnsignedInt(window.getShort(at));
      if (length < HEAD_BYTES || length > Math.min(MAX_BYTES, window.remaining())) {
        return;
      }
      Entry entry = decode(window, at, length);
      if (entry != null) {
        sink.accept(at, window.getLong(at + 4), entry);
      }
      window.position(at + length);
    }
  }

  /** Returns null for an unknown code. */
  private static @Nullable Entry decode(ByteBuffer window, int at, int length) {
    int code = Short.toUnsignedInt(window.getShort(at + 2));
    int body = at + HEAD_BYTES;
    // Most entries of a busy node are these, so they are spared the reflection.
    if (code == WROTE.code && length == HEAD_BYTES + WROTE_BYTES) {
      return new Entry.Wrote(
          window.getInt(body),
          window.getLong(body + 4),
          window.getLong(body + 12),
          window.getInt(body + 20),
          window.get(body + 24) != 0,
          window.get(body + 25) != 0);
    }
    EntryType type = withCode(code);
    return type == null
        ? null
        : type.decode(window.slice(body, length - HEAD_BYTES).order(LITTLE_ENDIAN));
  }

  /** Reads the components, which fill what remains of the buffer. */
  Entry decode(ByteBuffer in) {
    Object[] values = new Object[types.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = get(types[i], in.hasRemaining() ? in : zeros());
    }
    try {
      return (Entry) constructor.newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot make " + name(), e);
    }
  }

  private static ByteBuffer zeros() {
    return ByteBuffer.allocate(Long.BYTES);
  }

  @SuppressWarnings("EnumOrdinal") // Ordinals are the format.
  private static void put(Object value, ByteBuffer out) {
    if (value instanceof Integer number) {
      out.putInt(number);
    } else if (value instanceof Long number) {
      out.putLong(number);
    } else if (value instanceof Boolean flag) {
      out.put((byte) (flag ? 1 : 0));
    } else if (value instanceof Enum<?> constant) {
      out.put((byte) constant.ordinal());
    } else {
      byte[] text = ((String) value).getBytes(UTF_8);
      int length = Math.min(text.length, MAX_STRING_BYTES);
      out.putShort((short) length).put(text, 0, length);
    }
  }

  private static Object get(Class<?> type, ByteBuffer in) {
    if (type == int.class) {
      return in.getInt();
    } else if (type == long.class) {
      return in.getLong();
    } else if (type == boolean.class) {
      return in.get() != 0;
    } else if (type == String.class) {
      byte[] text = new byte[Short.toUnsignedInt(in.getShort())];
      in.get(text);
      return text.length == 0 ? "" : new String(text, UTF_8);
    }
    return constant(type, in.get());
  }

  /** An enum's constant by its ordinal, or the first constant if the ordinal is unknown. */
  static <T> T constant(Class<T> type, byte stored) {
    T[] constants = type.getEnumConstants();
    int ordinal = Byte.toUnsignedInt(stored);
    return constants[ordinal < constants.length ? ordinal : 0];
  }
}
