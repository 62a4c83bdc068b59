package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import java.util.List;

/**
 * The type of an element (IV.A.2.d), as far as storage depends on it.
 *
 * @param size the bytes that one element takes in the file
 * @param members the fields of a compound, or the one base of an array or variable-length type
 * @param usesHeap whether an element, or any part of one, points into the global heap
 */
public record Datatype(Kind kind, long size, List<Member> members, boolean usesHeap) {
  /** How the bytes of an element are to be walked. */
  public enum Kind {
    /** Numbers, fixed strings and whatever else points nowhere. */
    PLAIN,
    COMPOUND,
    ARRAY,
    VARIABLE_LENGTH,
    /** The address of an object, which may have been deleted since. */
    OBJECT_REFERENCE,
    /** A global heap ID. */
    REGION_REFERENCE,
    /** A reference of HDF5 1.12, which is either in place or in the global heap. */
    REFERENCE
  }

  /** A part of an element. */
  public record Member(long offset, Datatype type) {}

  /** The type that a dataset's or named datatype's header holds. */
  public static Datatype of(Hdf5File file, ObjectHeader header) throws Defect {
    return DatatypeParser.parse(file, header.body(file, MessageType.DATATYPE));
  }

  public Datatype base() {
    return members.get(0).type();
  }
}
