package dev.chunkwatch.formats.salvage.hdf5.model;

import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.hdf5.group.GroupRemains;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A group, dataset or named datatype of the result, and what must change in its header. */
public final class TreeObject {
  private final String path;
  private final List<HeaderMessage> messages;
  private final Map<StoredName, Link> links = new LinkedHashMap<>();
  private final Map<StoredName, TreeObject> children = new LinkedHashMap<>();
  private final List<Attribute> attributes = new ArrayList<>();
  private final List<StoredChunk> looseChunks = new ArrayList<>();
  private @Nullable GroupRemains remains;
  private @Nullable String doubt;
  private @Nullable RangeSet zeroed;
  private long address;
  private int linkCount;
  private boolean changed;
  private boolean linksChanged;
  private boolean attributesChanged;

  /** A new object has the address {@link Block#UNDEFINED}. */
  TreeObject(String path, ObjectHeader header) {
    this.path = path;
    this.address = header.address();
    this.messages = new ArrayList<>(header.messages());
    this.changed = address == Block.UNDEFINED;
  }

  /** Without a leading slash. */
  public String path() {
    return path;
  }

  public ObjectHeader header() {
    return new ObjectHeader(address, messages);
  }

  public long address() {
    return address;
  }

  public void moveTo(long place) {
    address = place;
  }

  /** The links that are not hard. */
  public Map<StoredName, Link> links() {
    return links;
  }

  public Map<StoredName, TreeObject> children() {
    return children;
  }

  void adopt(StoredName name, TreeObject child) {
    children.put(name, child);
    child.linkCount++;
  }

  public int linkCount() {
    return linkCount + (path.isEmpty() ? 1 : 0);
  }

  public List<Attribute> attributes() {
    return attributes;
  }

  /** A dataset's chunks that are listed in parts of its index which nothing leads to. */
  public List<StoredChunk> looseChunks() {
    return looseChunks;
  }

  /** Notes the bytes of the file that may have been zeroed, for a dataset without checksums. */
  public void distrust(RangeSet bytes) {
    zeroed = bytes;
  }

  public boolean mayBeZeroed(long offset, long size) {
    return zeroed != null && zeroed.overlaps(offset, size);
  }

  /** What is left of a group that is damaged. */
  public Optional<GroupRemains> remains() {
    return Optional.ofNullable(remains);
  }

  void damaged(GroupRemains left) {
    remains = left;
    changeLinks();
  }

  /** Why this may be a deleted object, or be in the wrong place. */
  public Optional<String> doubt() {
    return Optional.ofNullable(doubt);
  }

  void doubt(@Nullable String why) {
    doubt = why;
  }

  boolean hasMember(StoredName name) {
    return children.containsKey(name) || links.containsKey(name);
  }

  /** Takes the place of any message of the same type. */
  public void replace(HeaderMessage message) {
    remove(message.type());
    messages.add(message);
  }

  public void remove(MessageType type) {
    messages.removeIf(old -> old.type() == type);
    changed = true;
  }

  void changeLinks() {
    linksChanged = true;
  }

  public void changeAttributes() {
    attributesChanged = true;
  }

  public boolean changed() {
    return changed || linksChanged || attributesChanged;
  }

  public boolean linksChanged() {
    return linksChanged;
  }

  public boolean attributesChanged() {
    return attributesChanged;
  }
}
