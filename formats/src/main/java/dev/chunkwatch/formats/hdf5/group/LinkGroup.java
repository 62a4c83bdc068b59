package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.BTree2;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.HeaderMessage;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** A new-style group: link messages in its header, or in a fractal heap once they are many. */
final class LinkGroup implements Group {
  private static final int HAS_ORDER = 0x04;
  private static final int HAS_TYPE = 0x08;
  private static final int HAS_CHARSET = 0x10;
  private static final int HARD = 0;
  private static final int SOFT = 1;
  private static final int EXTERNAL = 64;

  private final Hdf5File file;
  private final Map<StoredName, Link> compact = new LinkedHashMap<>();
  private final Optional<DenseStorage> dense;

  LinkGroup(Hdf5File file, ObjectHeader header, Consumer<Defect> lost) throws Defect {
    this.file = file;
    Block info = header.body(file, MessageType.LINK_INFO);
    dense = DenseStorage.read(file, info, BTree2.LINK_NAMES, lost);
    for (HeaderMessage message : header.all(MessageType.LINK)) {
      try {
        Link link = parse(message.body(file));
        message.stored().require(compact.putIfAbsent(link.name(), link) == null, "repeats a name");
      } catch (Defect e) {
        lost.accept(e);
      }
    }
  }

  @Override
  public void forEach(Consumer<Link> visitor, Consumer<Defect> lost) throws Defect {
    compact.values().forEach(visitor);
    if (dense.isPresent()) {
      dense.get().names().forEach(record -> visitor.accept(indexed(record)), lost);
      dense.get().readOrderIndex(file, BTree2.LINK_ORDER, lost);
    }
  }

  @Override
  public Optional<Link> find(StoredName name) throws Defect {
    if (dense.isEmpty()) {
      return Optional.ofNullable(compact.get(name));
    }
    int hash = name.hash();
    List<Link> links = new ArrayList<>();
    List<Defect> lost = new ArrayList<>();
    dense
        .get()
        .names()
        .forEach(
            record -> Integer.compareUnsigned((int) record.u32(), hash),
            record -> links.add(indexed(record)),
            lost::add);
    if (!lost.isEmpty()) {
      throw lost.get(0);
    }
    return links.stream().filter(link -> link.name().equals(name)).findFirst();
  }

  private Link indexed(Block record) throws Defect {
    int hash = (int) record.u32();
    Link link = parse(dense.orElseThrow().heap().object(record));
    record.require(link.name().hash() == hash, "files a link under another name");
    return link;
  }

  static Link parse(Block in) throws Defect {
    in.version(1, 1);
    int flags = in.flags(0x1f);
    int type = (flags & HAS_TYPE) != 0 ? in.u8() : HARD;
    in.skip((flags & HAS_ORDER) != 0 ? 8 : 0);
    in.require((flags & HAS_CHARSET) == 0 || in.u8() <= 1, "has a name of an unknown encoding");
    StoredName name = in.name(in.unsigned(1 << (flags & 0x03)));
    requireLegal(name, in);
    if (type == HARD) {
      return new Link.Hard(name, in.address());
    }
    Block value = in.take(in.u16());
    if (type == SOFT) {
      in.require(value.remaining() > 0, "leads to an empty path");
      return new Link.Soft(name, value.name(value.remaining()));
    }
    if (type == EXTERNAL) {
      value.version(0, 0);
      return new Link.External(name, value.terminatedName().toString(), value.terminatedName());
    }
    in.require(type > EXTERNAL, "has an unknown type");
    return new Link.UserDefined(name, type);
  }

  static void requireLegal(StoredName name, Block in) throws Defect {
    String bytes = name.bytes();
    in.require(
        !bytes.isEmpty() && bytes.indexOf('/') < 0 && bytes.indexOf(0) < 0,
        "holds a name that no path can reach");
  }
}
