package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;

/** Takes the items of a structure one by one. A defect that it throws loses that item alone. */
public interface ItemVisitor<T> {
  void visit(T item) throws Defect;
}
