package dev.chunkwatch.streams.engine;

import com.fasterxml.jackson.annotation.JsonCreator;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The shape of a rule's own class or record, or of a sealed interface of such. */
final class FieldsShape implements RowShape {
  /** The most that a stored name takes beyond the field's or the class's own. */
  private static final int NAME_SLACK = 16;

  /** Looked up by each value's class, since a type may have subtypes or contain itself. */
  private static final ClassValue<Layout> LAYOUTS =
      new ClassValue<>() {
        @Override
        protected Layout computeValue(Class<?> type) {
          return new Layout(type);
        }
      };

  static boolean suits(Class<?> type) {
    if (type.isInterface()) {
      return type.isSealed()
          && Arrays.stream(type.getPermittedSubclasses()).allMatch(FieldsShape::suits);
    }
    return type.getName().startsWith("dev.chunkwatch.")
        && type.getTypeParameters().length == 0
        && (type.isRecord() || (type.getSuperclass() == Object.class && creator(type).isPresent()));
  }

  @Override
  public Object copy(Object value) {
    Layout layout = LAYOUTS.get(value.getClass());
    try {
      return layout.isRecord ? layout.copyRecord(value) : layout.copyObject(value);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("a row of state cannot be copied", e);
    }
  }

  @Override
  public long maxBytes(Object value) {
    return LAYOUTS.get(value.getClass()).fixedBytes + growthOfFields(null, value);
  }

  @Override
  public long growth(@Nullable Object before, @Nullable Object after) {
    return before != after
            && before != null
            && after != null
            && before.getClass() == after.getClass()
        ? growthOfFields(before, after)
        : RowShape.super.growth(before, after);
  }

  private static long growthOfFields(@Nullable Object before, Object after) {
    try {
      return LAYOUTS.get(after.getClass()).growth(before, after);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("a row of state cannot be measured", e);
    }
  }

  private static Optional<Constructor<?>> creator(Class<?> type) {
    return Arrays.stream(type.getDeclaredConstructors())
        .filter(it -> it.getParameterCount() == 0 || it.isAnnotationPresent(JsonCreator.class))
        .findFirst();
  }

  private static final class Layout {
    final boolean isRecord;
    private final Field[] fields;
    private final RowShape[] shapes;
    private final Constructor<?> constructor;
    private final @Nullable Object[] zeros;
    private final boolean immutable;
    final long fixedBytes;

    Layout(Class<?> type) {
      isRecord = type.isRecord();
      try {
        fields = isRecord ? components(type) : storedFields(type);
        constructor =
            isRecord
                ? type.getDeclaredConstructor(
                    Arrays.stream(fields).map(Field::getType).toArray(Class<?>[]::new))
                : creator(type).orElseThrow();
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(type + " cannot be a row of state", e);
      }
      Field.setAccessible(fields, true);
      constructor.setAccessible(true);
      zeros =
          Arrays.stream(constructor.getParameterTypes())
              .map(parameter -> Array.get(Array.newInstance(parameter, 1), 0))
              .toArray();
      shapes =
          Arrays.stream(fields)
              .map(field -> RowShape.of(field.getGenericType()))
              .toArray(RowShape[]::new);
      immutable = isRecord && Arrays.stream(shapes).allMatch(Shared.class::isInstance);
      fixedBytes =
          type.getSimpleName().length()
              + 2L * NAME_SLACK
              + Arrays.stream(fields)
                  .mapToLong(field -> field.getName().length() + NAME_SLACK + SCALAR_BYTES)
                  .sum();
    }

    Object copyRecord(Object value) throws ReflectiveOperationException {
      if (immutable) {
        return value;
      }
      @Nullable Object[] parts = new Object[fields.length];
      boolean same = true;
      for (int i = 0; i < fields.length; i++) {
        Object part = fields[i].get(value);
        parts[i] = shapes[i].copyOrNull(part);
        same &= parts[i] == part;
      }
      return same ? value : constructor.newInstance(parts);
    }

    /** A null field is not stored, and so keeps what the constructor gave it. */
    Object copyObject(Object value) throws ReflectiveOperationException {
      Object copy = constructor.newInstance(zeros);
      for (int i = 0; i < fields.length; i++) {
        Object part = fields[i].get(value);
        if (part != null) {
          fields[i].set(copy, shapes[i].copy(part));
        }
      }
      return copy;
    }

    long growth(@Nullable Object before, Object after) throws IllegalAccessException {
      long bytes = 0;
      for (int i = 0; i < fields.length; i++) {
        if (!fields[i].getType().isPrimitive()) {
          bytes +=
              shapes[i].growth(before == null ? null : fields[i].get(before), fields[i].get(after));
        }
      }
      return bytes;
    }

    private static Field[] components(Class<?> type) throws NoSuchFieldException {
      RecordComponent[] components = type.getRecordComponents();
      Field[] fields = new Field[components.length];
      for (int i = 0; i < fields.length; i++) {
        fields[i] = type.getDeclaredField(components[i].getName());
      }
      return fields;
    }

    private static Field[] storedFields(Class<?> type) {
      return Arrays.stream(type.getDeclaredFields())
          .filter(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
          .toArray(Field[]::new);
    }
  }
}
