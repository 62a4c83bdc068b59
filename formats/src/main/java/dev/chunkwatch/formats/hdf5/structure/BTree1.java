package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A version 1 B-tree (III.A.1). These have no checksums, so their order is checked instead: a key
 * out of place makes HDF5 miss a link, or read a stored chunk as fill.
 *
 * @param <K> a decoded key
 */
public final class BTree1<K extends Comparable<K>> {
  public static final int GROUP = 0;
  public static final int CHUNKS = 1;

  /** Decodes one key. */
  public interface KeyParser<K> {
    K parse(Block in) throws Defect;
  }

  /**
   * What a leaf points to.
   *
   * @param key the key before it
   * @param low the greatest of the keys before it on the way from the root
   * @param high the least of the keys after it on that way
   */
  public record Child<K>(long address, K key, K low, K high) {}

  private record Node(
      Block origin, int level, long sibling, List<Block> keys, List<Long> children) {}

  private final Hdf5File file;
  private final int type;
  private final int capacity;
  private final int keySize;
  private final KeyParser<K> parser;

  public BTree1(Hdf5File file, int type, int keySize, KeyParser<K> parser) {
    this.file = file;
    this.type = type;
    this.capacity = 2 * (type == GROUP ? file.ranks().groupInternal() : file.ranks().chunk());
    this.keySize = keySize;
    this.parser = parser;
  }

  public void forEach(long root, ItemVisitor<Child<K>> visitor, Consumer<Defect> lost)
      throws Defect {
    Node node = node(root);
    Walk walk = new Walk(visitor, lost);
    walk.descend(root, node, null);
    walk.finish();
  }

  /** The child of a group's tree that would hold {@code key}: the keys bound it from above. */
  public Optional<Long> find(long root, K key) throws Defect {
    for (Node node = node(root); ; ) {
      int i = 0;
      for (int end = node.children().size(); i < end; ) {
        int middle = (i + end) / 2;
        if (key.compareTo(parser.parse(node.keys().get(middle + 1))) > 0) {
          i = middle + 1;
        } else {
          end = middle;
        }
      }
      if (i == node.children().size()) {
        return Optional.empty();
      }
      if (node.level() == 0) {
        return Optional.of(node.children().get(i));
      }
      node = below(node, node.children().get(i));
    }
  }

  private Node below(Node parent, long address) throws Defect {
    Node node = node(address);
    node.origin().require(node.level() == parent.level() - 1, "is at the wrong level");
    return node;
  }

  private Node node(long address) throws Defect {
    long size = 8 + (capacity + 2L) * file.offsetSize() + (capacity + 1L) * keySize;
    Block in = file.read(address, size, "B-tree node").signature("TREE");
    in.require(in.u8() == type, "belongs to another kind of tree");
    int level = in.u8();
    int count = in.u16();
    in.require(count <= capacity, "counts more entries than it has room for");
    long sibling = in.skip(file.offsetSize()).address();
    List<Block> keys = new ArrayList<>();
    List<Long> children = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      keys.add(in.take(keySize));
      children.add(in.address());
    }
    if (count > 0) {
      keys.add(in.take(keySize));
    }
    return new Node(in, level, sibling, keys, children);
  }

  private final class Walk {
    private final ItemVisitor<Child<K>> visitor;
    private final Consumer<Defect> lost;
    private final Set<Long> seen = new HashSet<>();
    private final Map<Integer, Node> lastAtLevel = new HashMap<>();

    Walk(ItemVisitor<Child<K>> visitor, Consumer<Defect> lost) {
      this.visitor = visitor;
      this.lost = lost;
    }

    void descend(long address, Node node, @Nullable Child<K> bounds) throws Defect {
      List<K> keys = new ArrayList<>();
      for (Block key : node.keys()) {
        keys.add(parser.parse(key));
      }
      requireSibling(lastAtLevel.put(node.level(), node), address);
      for (int i = 0; i < node.children().size(); i++) {
        K key = keys.get(i);
        K next = keys.get(i + 1);
        Child<K> child =
            new Child<>(
                node.children().get(i),
                key,
                bounds != null && bounds.low().compareTo(key) > 0 ? bounds.low() : key,
                bounds != null && bounds.high().compareTo(next) < 0 ? bounds.high() : next);
        try {
          if (node.level() == 0) {
            visitor.visit(child);
          } else {
            node.origin().require(seen.add(child.address()), "shares a child with another");
            descend(child.address(), below(node, child.address()), child);
          }
        } catch (Defect e) {
          lastAtLevel.keySet().removeIf(level -> level < node.level());
          lost.accept(e);
        }
      }
    }

    void finish() {
      lastAtLevel.values().forEach(last -> requireSibling(last, Block.UNDEFINED));
    }

    /** Some writers leave siblings undefined, which HDF5 can live with; a wrong one it cannot. */
    private void requireSibling(@Nullable Node node, long next) {
      if (node != null && node.sibling() != Block.UNDEFINED && node.sibling() != next) {
        lost.accept(node.origin().bad("names the wrong sibling"));
      }
    }
  }
}
