package dev.chunkwatch.formats.salvage.hdf5.sibling;

import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/**
 * Rewrites a sibling's values so that their references and variable-length parts lead into the
 * result.
 */
final class ValueCopier {
  private final TreeReader sibling;
  private final TreeEditor file;

  ValueCopier(TreeReader sibling, TreeEditor file) {
    this.sibling = sibling;
    this.file = file;
  }

  /** Empty if a value refers to something that the result does not have. */
  Optional<ByteBuffer> copy(Datatype type, ByteBuffer elements) {
    ByteBuffer copy =
        new StructureEncoder().bytes(elements).buffer().order(ByteOrder.LITTLE_ENDIAN);
    return rewriteAll(type, copy, 0, copy.limit()) ? Optional.of(copy) : Optional.empty();
  }

  private boolean rewriteAll(Datatype type, ByteBuffer data, int from, long bytes) {
    boolean plain = type.kind() == Datatype.Kind.PLAIN;
    for (long at = from; !plain && at + type.size() <= from + bytes; at += type.size()) {
      if (!rewrite(type, data, (int) at)) {
        return false;
      }
    }
    return true;
  }

  private boolean rewrite(Datatype type, ByteBuffer data, int at) {
    return switch (type.kind()) {
      case PLAIN -> true;
      case COMPOUND ->
          type.members().stream().allMatch(it -> rewrite(it.type(), data, at + (int) it.offset()));
      case ARRAY -> rewriteAll(type.base(), data, at, type.size());
      case VARIABLE_LENGTH -> sequence(type.base(), data, at);
      case OBJECT_REFERENCE -> reference(data, at);
      case REGION_REFERENCE, REFERENCE -> false;
    };
  }

  private boolean sequence(Datatype base, ByteBuffer data, int at) {
    // Nested sequences may share their parts, which would multiply at each level.
    Optional<ByteBuffer> items =
        base.usesHeap() ? Optional.empty() : copy(base, sibling.sequence(data, at));
    items
        .map(it -> file.addSequence(it.remaining() / base.size(), it))
        .ifPresent(element -> data.put(at, element, 0, element.remaining()));
    return items.isPresent();
  }

  private boolean reference(ByteBuffer data, int at) {
    Optional<TreeObject> target =
        sibling.at(data.getLong(at)).flatMap(theirs -> file.find(theirs.path()));
    target.ifPresent(own -> data.putLong(at, file.addressOf(own)));
    return target.isPresent();
  }
}
