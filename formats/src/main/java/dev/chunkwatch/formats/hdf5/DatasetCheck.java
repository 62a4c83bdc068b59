package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.Shuffle;
import dev.chunkwatch.formats.check.ValueSink;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.ExternalSegment;
import dev.chunkwatch.formats.hdf5.dataset.HeapReferences;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.VirtualMapping;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.GlobalHeap;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Has a dataset's data checked, wherever its layout keeps it. */
final class DatasetCheck {
  private final Hdf5CheckContext check;
  private final String name;
  private final Dataset dataset;
  private final HeapReferences references;
  private final LinkedFiles linked;
  private final ValueSink values;

  DatasetCheck(
      Hdf5CheckContext check,
      ObjectPath path,
      Dataset dataset,
      HeapReferences references,
      LinkedFiles linked,
      ValueSink values) {
    this.check = check;
    this.name = path.toString();
    this.dataset = dataset;
    this.references = references;
    this.linked = linked;
    this.values = values;
  }

  /** With {@code dataless}, that nothing was stored is not worth a finding. */
  void run(GlobalHeap heap, OverlapCheck.Owner owner, boolean dataless) throws Defect {
    checkFillValue();
    Layout layout = dataset.layout();
    if (layout instanceof Layout.Compact compact) {
      references.check(dataset.type(), compact.data());
      if (dataset.isStoredWhole() && compact.data().hasArray()) {
        Piece.of(values, whole())
            .show(compact.data(), lengths(), dataset.type().size(), Shuffle.NONE);
      }
    } else if (layout instanceof Layout.Virtual virtual) {
      new VirtualDatasetCheck(
              dataset.space(), linked, finding -> check.report(finding.inArray(name)))
          .run(VirtualMapping.read(heap, virtual));
    } else if (layout instanceof Layout.Chunked chunked) {
      new ChunkedDatasetCheck(check, name, dataset, chunked, references, owner, values)
          .run(dataless);
      noteEarlyAllocation(chunked.address());
    } else if (!dataset.external().isEmpty()) {
      external();
    } else if (dataset.isStoredWhole()) {
      contiguous(((Layout.Contiguous) layout).address(), owner);
    } else if (layout instanceof Layout.Contiguous empty && empty.address() != Block.UNDEFINED) {
      check.file().locate(empty.address(), 0, "data");
    } else if (dataset.space().elements() > 0 && !dataless) {
      Finding absent =
          Finding.of(FindingKind.ABSENT_CHUNKS, Outcome.INTACT, "no data was ever stored");
      check.inspection().absent(absent.inArray(name).covering(whole()));
      values.absent(whole(), dataset.space().shape());
    }
  }

  /** A variable-length fill value lies in the global heap, like any other. */
  private void checkFillValue() {
    try {
      references.check(dataset.type(), dataset.fill().value());
    } catch (Defect e) {
      String detail = "the fill value is lost: " + e.getMessage();
      check.report(Finding.of(e.finding().kind(), e.finding().outcome(), detail).inArray(name));
    }
  }

  private void contiguous(long address, OverlapCheck.Owner owner) throws Defect {
    Hdf5File file = check.file();
    long bytes = dataset.bytes();

    long position;
    try {
      position = file.locate(address, bytes, "data");
    } catch (Defect e) {
      long present = e.finding().kind().equals(FindingKind.TRUNCATED) ? presentBytes(address) : 0;
      throw new Defect(e.finding().covering(rows(present, bytes)));
    }
    check.countWork(bytes);
    owner.claim(position, bytes);
    check
        .inspection()
        .read(
            new Chunk(name, List.of(), whole(), null, position, bytes),
            file.source(),
            Piece.of(values, whole()).plainCheck(lengths(), dataset.type().size()));
    noteEarlyAllocation(address);
    checkReferences(file.source(), position, 0, bytes);
  }

  private long presentBytes(long address) {
    return Math.max(0, check.file().size() - check.file().superblock().base() - address);
  }

  private void external() throws Defect {
    long done = 0;
    long slot = 0;
    for (ExternalSegment segment : dataset.external()) {
      long left = dataset.bytes() - done;
      long size = segment.size() < 0 ? left : Math.min(segment.size(), left);
      if (size > 0) {
        external(segment, dataset.external().size() > 1 ? List.of(slot) : List.of(), done, size);
      }
      done += size;
      slot++;
    }
    if (done < dataset.bytes()) {
      throw Defect.damaged(
          FindingKind.BAD_METADATA, "the external files have no room for all of the data");
    }
  }

  private void external(ExternalSegment segment, List<Long> slot, long from, long size) {
    long present = 0;
    try {
      ByteSource source = linked.openRaw(segment.file());
      present = Math.max(0, Math.min(size, source.size() - segment.offset()));
      if (present > 0) {
        List<Range> region = rows(from, from + present);
        Chunk part = new Chunk(name, slot, region, segment.file(), segment.offset(), present);
        check.inspection().read(part, source);
        checkReferences(source, segment.offset(), from, present);
      }
      if (present < size) {
        // HDF5 reads zeros there, and cannot tell a cut file from one that was not written.
        throw LinkedFiles.missing(
            "the external file " + segment.file() + " ends " + (size - present) + " bytes early");
      }
    } catch (Defect e) {
      check.report(e.finding().inArray(name).covering(rows(from + present, from + size)));
    }
  }

  /** For {@code size} bytes at {@code position}, which are the dataset's from {@code from} on. */
  private void checkReferences(ByteSource source, long position, long from, long size) {
    Datatype type = dataset.type();
    if (!type.usesHeap()) {
      return;
    }
    long piece = HeapReferences.pieceSize(type);
    for (long at = Math.floorMod(-from, type.size()); at < size; at += piece) {
      long length = Math.min(piece, size - at);
      try {
        if (length > 32 << 20) {
          throw Defect.unverified(
              FindingKind.LIMIT, "elements larger than 32 MiB are not looked into");
        }
        ByteBuffer elements = ByteBuffer.allocate((int) length);
        source.read(position + at, elements);
        references.check(type, elements.flip());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } catch (Defect e) {
        check.report(e.finding().inArray(name).covering(rows(from + at, from + at + length)));
      }
    }
  }

  private void noteEarlyAllocation(long address) {
    if (dataset.fill().allocatedEarly() && address != Block.UNDEFINED) {
      String detail =
          "the space was allocated before any write, so the data is not provably written";
      check.report(
          Finding.of(FindingKind.NOT_PROVABLY_WRITTEN, Outcome.INTACT, detail).inArray(name));
    }
  }

  private long[] lengths() {
    return dataset.space().shape().stream().mapToLong(size -> size).toArray();
  }

  private List<Range> whole() {
    return dataset.space().shape().stream().map(size -> new Range(0, size)).toList();
  }

  /** The rows of a contiguous dataset that hold any of a range of its bytes. */
  private List<Range> rows(long from, long to) {
    List<Long> shape = dataset.space().shape();
    List<Range> region = new ArrayList<>(whole());
    if (!shape.isEmpty()) {
      long row = dataset.bytes() / shape.get(0);
      region.set(0, new Range(from / row, (to - 1) / row + 1));
    }
    return region;
  }
}
