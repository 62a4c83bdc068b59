package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.hdf5.structure.Attribute;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Link;
import dev.chunkwatch.formats.hdf5.structure.Message;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.Name;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A group, dataset or named datatype of the result, and what must change in its header. */
final class Node {
  private final String path;
  private final List<Message> messages;
  private final Map<Name, Link> links = new LinkedHashMap<>();
  private final Map<Name, Node> children = new LinkedHashMap<>();
  private final List<Attribute> attributes = new ArrayList<>();
  private long address;
  private int linkCount;
  private boolean changed;
  private boolean linksChanged;
  private boolean attributesChanged;

  /** A new object has the address {@link Block#UNDEFINED}. */
  Node(String path, ObjectHeader header) {
    this.path = path;
    this.address = header.address();
    this.messages = new ArrayList<>(header.messages());
    this.changed = address == Block.UNDEFINED;
  }

  /** Without a leading slash. */
  String path() {
    return path;
  }

  ObjectHeader header() {
    return new ObjectHeader(address, messages);
  }

  long address() {
    return address;
  }

  void moveTo(long place) {
    address = place;
  }

  /** The links that are not hard. */
  Map<Name, Link> links() {
    return links;
  }

  Map<Name, Node> children() {
    return children;
  }

  void adopt(Name name, Node child) {
    children.put(name, child);
    child.linkCount++;
  }

  int linkCount() {
    return linkCount + (path.isEmpty() ? 1 : 0);
  }

  List<Attribute> attributes() {
    return attributes;
  }

  /** Takes the place of any message of the same type. */
  void replace(Message message) {
    remove(message.type());
    messages.add(message);
  }

  void remove(MessageType type) {
    messages.removeIf(old -> old.type() == type);
    changed = true;
  }

  void changeLinks() {
    linksChanged = true;
  }

  void changeAttributes() {
    attributesChanged = true;
  }

  boolean changed() {
    return changed || linksChanged || attributesChanged;
  }

  boolean linksChanged() {
    return linksChanged;
  }

  boolean attributesChanged() {
    return attributesChanged;
  }
}
