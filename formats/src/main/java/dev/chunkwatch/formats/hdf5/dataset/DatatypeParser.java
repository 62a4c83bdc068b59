package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.Datatype.Kind;
import dev.chunkwatch.formats.hdf5.dataset.Datatype.Member;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Decodes datatype messages of versions 1 to 5 (IV.A.2.d). */
public final class DatatypeParser {
  private static final int MAX_DEPTH = 64;

  private final Block in;
  private final int offsetSize;
  private int depth;

  private DatatypeParser(Block in, int offsetSize) {
    this.in = in;
    this.offsetSize = offsetSize;
  }

  public static Datatype parse(Hdf5File file, Block in) throws Defect {
    return new DatatypeParser(in, file.offsetSize()).next();
  }

  private Datatype next() throws Defect {
    if (++depth > MAX_DEPTH) {
      throw Defect.unverified(FindingKind.LIMIT, "a datatype is nested more than 64 deep");
    }
    int first = in.u8();
    int version = first >> 4;
    int bits = (int) in.unsigned(3);
    long size = in.u32();
    in.require(version >= 1 && version <= 5, "has a datatype of an unknown version");
    in.require(size > 0, "has a datatype of no size");
    Datatype type =
        switch (first & 0x0f) {
          case 0, 4 -> integer(size);
          case 1 -> floatingPoint(version, bits, size);
          case 2 -> plainAfter(2, size); // time
          case 3 -> string(bits, size);
          case 5 -> opaque(bits & 0xff, size);
          case 6 -> compound(version, bits & 0xffff, size);
          case 7 -> reference(bits & 0x0f, size);
          case 8 -> enumeration(version, bits & 0xffff, size);
          case 9 -> variableLength(bits, size);
          case 10 -> array(version, size);
          case 11 -> complex(version, size);
          default -> throw in.bad("has a datatype of an unknown class");
        };
    depth--;
    return type;
  }

  private Datatype integer(long size) throws Defect {
    significantBits(size);
    return plain(size);
  }

  private void significantBits(long size) throws Defect {
    int offset = in.u16();
    int precision = in.u16();
    in.require(precision > 0 && offset + precision <= 8 * size, "has a number too wide for it");
    if (size > 16 && offset + precision < 4 * size) {
      // Legal, but far more often a changed byte, and so refused by HDF5 unless it is told not to.
      throw Defect.unverified(
          FindingKind.UNSUPPORTED_FEATURE,
          "a number type of " + size + " bytes leaves most of them unused");
    }
  }

  private Datatype floatingPoint(int version, int bits, long size) throws Defect {
    significantBits(size);
    int sign = (bits >> 8) & 0xff;
    int exponent = in.u8();
    int exponentEnd = exponent + in.u8();
    int mantissa = in.u8();
    int mantissaEnd = mantissa + in.u8();
    in.require(
        exponent < exponentEnd
            && mantissa < mantissaEnd
            && Math.max(sign + 1, Math.max(exponentEnd, mantissaEnd)) <= 8 * size
            && (exponentEnd <= mantissa || mantissaEnd <= exponent)
            && (sign < exponent || sign >= exponentEnd)
            && (sign < mantissa || sign >= mantissaEnd),
        "has a floating-point type whose fields do not fit");
    in.require(
        (bits & 0x30) != 0x30 && (version < 3 || (bits & 0x41) != 0x40),
        "has a floating-point type of an unknown form");
    if (Block.log2(in.u32()) > exponentEnd - exponent) {
      // Narrowing a type's exponent keeps its bias, but a changed byte looks the same.
      throw Defect.unverified(
          FindingKind.UNSUPPORTED_FEATURE,
          "a floating-point type has a bias far beyond its exponent");
    }
    return plain(size);
  }

  private Datatype string(int bits, long size) throws Defect {
    requireKnownEncoding(bits);
    return plain(size);
  }

  private void requireKnownEncoding(int bits) throws Defect {
    in.require((bits & 0x0f) <= 2 && (bits & 0xf0) <= 0x10, "has strings of an unknown encoding");
  }

  private Datatype opaque(int tagSize, long size) throws Defect {
    in.require(tagSize % 8 == 0, "has an opaque tag that is not aligned");
    return plainAfter(tagSize, size);
  }

  private Datatype compound(int version, int count, long size) throws Defect {
    in.require(count > 0, "has a compound type without members");
    Set<StoredName> names = new HashSet<>();
    List<Member> members = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      in.require(names.add(memberName(version)), "names two members alike");
      long offset = in.unsigned(version < 3 ? 4 : Block.widthFor(size));
      members.add(new Member(offset, version == 1 ? oldMember() : next()));
    }
    members.sort(Comparator.comparingLong(Member::offset));
    long end = 0;
    for (Member member : members) {
      in.require(member.offset() >= end, "has members that overlap");
      in.require(member.type().size() <= size - member.offset(), "has a member outside its type");
      end = member.offset() + member.type().size();
    }
    boolean usesHeap = members.stream().anyMatch(member -> member.type().usesHeap());
    return new Datatype(Kind.COMPOUND, size, List.copyOf(members), usesHeap);
  }

  /** Before there were array types, a member had up to four dimensions of its own. */
  private Datatype oldMember() throws Defect {
    int rank = in.u8();
    in.require(rank <= 4, "has a member of an impossible rank");
    long count = elements(in.skip(11).take(16), rank);
    return rank == 0 ? next() : arrayOf(count, next());
  }

  private Datatype reference(int kind, long size) throws Defect {
    in.require(kind <= 4, "has references of an unknown kind");
    in.require(size >= offsetSize + (kind == 0 ? 0 : kind == 1 ? 4 : 3), "has short references");
    return kind == 0
        ? new Datatype(Kind.OBJECT_REFERENCE, size, List.of(), false)
        : new Datatype(kind == 1 ? Kind.REGION_REFERENCE : Kind.REFERENCE, size, List.of(), true);
  }

  private Datatype enumeration(int version, int count, long size) throws Defect {
    in.require(next().size() == size, "has an enumeration whose base differs in size");
    for (int i = 0; i < count; i++) {
      memberName(version);
    }
    return plainAfter(count * size, size);
  }

  private Datatype variableLength(int bits, long size) throws Defect {
    in.require((bits & 0x0f) <= 1, "has a variable-length type of an unknown kind");
    in.require(size == 8 + offsetSize, "has a variable-length type of the wrong size");
    if ((bits & 0x0f) == 1) {
      requireKnownEncoding(bits >> 4);
    }
    return new Datatype(Kind.VARIABLE_LENGTH, size, List.of(new Member(0, next())), true);
  }

  private Datatype array(int version, long size) throws Defect {
    int rank = in.u8();
    in.require(rank > 0 && rank <= Dataspace.MAX_RANK, "has an array of an impossible rank");
    long count = elements(in.skip(version < 3 ? 3 : 0), rank);
    in.skip(version < 3 ? 4L * rank : 0);
    Datatype array = arrayOf(count, next());
    in.require(array.size() == size, "has an array type of the wrong size");
    return array;
  }

  private Datatype complex(int version, long size) throws Defect {
    in.require(version >= 5 && 2 * next().size() == size, "has an impossible complex type");
    return plain(size);
  }

  private StoredName memberName(int version) throws Defect {
    StoredName name = in.terminatedName();
    long stored = name.bytes().length() + 1L;
    in.require(stored > 1, "has a member without a name");
    in.skip(version < 3 ? Block.padded(stored) - stored : 0);
    return name;
  }

  private static long elements(Block sizes, int rank) throws Defect {
    long count = 1;
    for (int i = 0; i < rank; i++) {
      count = sizes.times(count, sizes.u32());
    }
    sizes.require(count > 0, "has an array type without elements");
    return count;
  }

  private Datatype arrayOf(long count, Datatype base) throws Defect {
    long size = in.times(count, base.size());
    return new Datatype(Kind.ARRAY, size, List.of(new Member(0, base)), base.usesHeap());
  }

  private Datatype plainAfter(long properties, long size) throws Defect {
    in.skip(properties);
    return plain(size);
  }

  private static Datatype plain(long size) {
    return new Datatype(Kind.PLAIN, size, List.of(), false);
  }
}
