package dev.chunkwatch.streams.engine;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.type.TypeFactory;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.avro.generic.IndexedRecord;
import org.jspecify.annotations.Nullable;

/**
 * Copies and measures a row, or a part of one, without encoding it. A copy is what {@link
 * StateFormat} would read back, so a rule cannot tell a cached row from a stored one. Avro values
 * and byte arrays are shared between copies, and rules must not change them.
 */
interface RowShape {
  /** The most that a number, or the framing of any other value, takes. */
  int SCALAR_BYTES = 10;

  Map<Class<?>, Supplier<Collection<Object>>> COLLECTIONS =
      Map.of(
          List.class, ArrayList::new,
          Set.class, HashSet::new,
          SortedSet.class, TreeSet::new,
          NavigableSet.class, TreeSet::new,
          TreeSet.class, TreeSet::new);

  Map<Class<?>, Supplier<Map<Object, Object>>> MAPS =
      Map.of(
          Map.class, LinkedHashMap::new,
          LinkedHashMap.class, LinkedHashMap::new,
          SortedMap.class, TreeMap::new,
          NavigableMap.class, TreeMap::new,
          TreeMap.class, TreeMap::new);

  /** The value itself if nothing in it can change. */
  Object copy(Object value);

  /** At least its encoded size, and about what it takes on the heap. */
  long maxBytes(Object value);

  default @Nullable Object copyOrNull(@Nullable Object value) {
    return value == null ? null : copy(value);
  }

  default long maxBytesOrNull(@Nullable Object value) {
    return value == null ? 0 : maxBytes(value);
  }

  /** By how much {@link #maxBytes} differs. It does not look into the parts that both share. */
  default long growth(@Nullable Object before, @Nullable Object after) {
    return before == after ? 0 : maxBytesOrNull(after) - maxBytesOrNull(before);
  }

  static RowShape of(Type declared) {
    JavaType type = TypeFactory.defaultInstance().constructType(declared);
    Class<?> raw = type.getRawClass();
    if (isScalar(raw) || raw == byte[].class || StateFormat.carries(raw)) {
      return new Shared();
    } else if (COLLECTIONS.containsKey(raw)) {
      return new Items(COLLECTIONS.get(raw), of(type.getContentType()));
    } else if (MAPS.containsKey(raw) && isScalar(type.getKeyType().getRawClass())) {
      return new Entries(MAPS.get(raw), of(type.getContentType()));
    } else if (FieldsShape.suits(raw)) {
      return new FieldsShape();
    }
    return new Encoded(type);
  }

  private static boolean isScalar(Class<?> type) {
    return type.isPrimitive()
        || type.isEnum()
        || List.of(String.class, Long.class, Integer.class, Double.class, Boolean.class)
            .contains(type);
  }

  /** A value that never changes. */
  record Shared() implements RowShape {
    @Override
    public Object copy(Object value) {
      return value;
    }

    @Override
    public long maxBytes(Object value) {
      return measure(value);
    }

    static long measure(@Nullable Object value) {
      long bytes = SCALAR_BYTES;
      if (value instanceof String text) {
        return bytes + 3L * text.length() + text.length() / 100;
      } else if (value == null || value instanceof Number || value instanceof Boolean) {
        return bytes;
      } else if (value instanceof byte[] array) {
        return bytes + array.length;
      } else if (value instanceof Enum<?> constant) {
        return measure(constant.name());
      } else if (value instanceof ByteBuffer buffer) {
        return bytes + buffer.remaining();
      } else if (value instanceof IndexedRecord avro) {
        // It is stored in an envelope, and may be a branch of a union.
        bytes += 4 * SCALAR_BYTES;
        for (int i = avro.getSchema().getFields().size() - 1; i >= 0; i--) {
          bytes += 1 + measure(avro.get(i));
        }
      } else if (value instanceof Collection<?> items) {
        for (Object item : items) {
          bytes += measure(item);
        }
      } else if (value instanceof Map<?, ?> map) {
        bytes += measure(map.keySet()) + measure(map.values());
      }
      return bytes;
    }
  }

  /** A list or a set. */
  record Items(Supplier<Collection<Object>> empty, RowShape item) implements RowShape {
    @Override
    public Object copy(Object value) {
      Collection<Object> copy = empty.get();
      if (item instanceof Shared) {
        copy.addAll((Collection<?>) value);
      } else {
        ((Collection<?>) value).forEach(each -> copy.add(item.copyOrNull(each)));
      }
      return copy;
    }

    @Override
    public long maxBytes(Object value) {
      long bytes = SCALAR_BYTES;
      for (Object each : (Collection<?>) value) {
        bytes += 1 + item.maxBytesOrNull(each);
      }
      return bytes;
    }
  }

  /** A map. Its null values are not stored. */
  record Entries(Supplier<Map<Object, Object>> empty, RowShape item) implements RowShape {
    @Override
    public Object copy(Object value) {
      Map<Object, Object> copy = empty.get();
      for (var entry : ((Map<?, ?>) value).entrySet()) {
        if (entry.getValue() != null) {
          copy.put(entry.getKey(), item.copy(entry.getValue()));
        }
      }
      return copy;
    }

    @Override
    public long maxBytes(Object value) {
      long bytes = SCALAR_BYTES;
      for (var entry : ((Map<?, ?>) value).entrySet()) {
        // A key is stored as text. A null one cannot be, and so fails the record that made it.
        bytes += Shared.measure(entry.getKey().toString()) + item.maxBytesOrNull(entry.getValue());
      }
      return bytes;
    }
  }

  /** Any other value, the slow way. */
  record Encoded(JavaType type) implements RowShape {
    @Override
    public Object copy(Object value) {
      return StateFormat.decode(StateFormat.encode(value), type);
    }

    @Override
    public long maxBytes(Object value) {
      return StateFormat.encode(value).length;
    }
  }
}
