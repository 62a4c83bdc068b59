package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import java.util.List;

/** Adds, moves and removes the objects of a tree. */
public final class TreeLinks {
  private TreeLinks() {}

  /** A new object in a group, which is a group itself unless it is given a layout. */
  public static TreeObject add(
      ObjectTree tree, TreeObject group, String name, List<HeaderMessage> messages) {
    String path = group.path().isEmpty() ? name : group.path() + "/" + name;
    TreeObject node = new TreeObject(path, new ObjectHeader(Block.UNDEFINED, messages));
    if (node.header().isGroup()) {
      node.changeLinks();
    }
    tree.nodes().add(node);
    link(group, name, node);
    return node;
  }

  public static void link(TreeObject group, String name, TreeObject child) {
    group.adopt(TreeReader.stored(name), child);
    group.changeLinks();
  }

  public static void link(TreeObject group, Link.Soft link) {
    group.links().put(link.name(), link);
    group.changeLinks();
  }

  public static void move(TreeObject from, String name, TreeObject to, String newName) {
    TreeObject child = from.children().remove(TreeReader.stored(name));
    if (child != null) {
      to.children().put(TreeReader.stored(newName), child);
      from.changeLinks();
      to.changeLinks();
    }
  }

  /** Removes an object, and all that can be reached only through it. */
  public static void remove(TreeReader reader, TreeObject group, String name) {
    TreeObject child = group.children().remove(TreeReader.stored(name));
    group.changeLinks();
    if (child != null && child.linkCount() == 1) {
      reader.tree().nodes().remove(child);
      reader.dataset(child).ifPresent(DatasetRecovery::withdraw);
      List.copyOf(child.children().keySet())
          .forEach(inner -> remove(reader, child, inner.toString()));
    }
  }
}
