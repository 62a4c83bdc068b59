package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ValueSink;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.HeapReferences;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.formats.hdf5.group.Group;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.GlobalHeap;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;

/** Visits each object of a file once, however many links lead to it. */
final class ObjectWalk {
  private final Hdf5CheckContext check;
  private final Hdf5File file;
  private final AddressSet seen = new AddressSet();
  private final Queue<PendingGroup> groups = new ArrayDeque<>();
  private final NetcdfAttributes netcdf = new NetcdfAttributes();

  private record PendingGroup(ObjectPath path, long address) {}

  ObjectWalk(Hdf5CheckContext check) {
    this.check = check;
    this.file = check.file();
  }

  /** Whether the NetCDF-4 library has left its mark on an object that was visited. */
  boolean isNetcdf() {
    return netcdf.found();
  }

  void run() {
    try (LinkedFiles linked = new LinkedFiles(check)) {
      Visit visit = new Visit(linked);
      visit.object(ObjectPath.ROOT, file.superblock().root());
      while (!groups.isEmpty()) {
        visit.links(groups.remove());
      }
      netcdf.missingDimensions(seen).forEach(check::report);
      visit.overlaps.report();
    }
  }

  /** Made once the superblock extension has been applied, since its views of the file copy that. */
  private final class Visit {
    private final Hdf5File again = file.unobserved();
    private final GlobalHeap heap = new GlobalHeap(again);
    private final HeapReferences references = new HeapReferences(again, heap);
    private final OverlapCheck overlaps = new OverlapCheck(check);
    private final LinkedFiles linked;

    Visit(LinkedFiles linked) {
      this.linked = linked;
    }

    void object(ObjectPath path, long address) {
      if (!seen.add(address)) {
        return;
      }
      List<Defect> lost = new ArrayList<>();
      ObjectHeader header;
      try {
        header = ObjectHeader.read(file, address, lost::add);
      } catch (Defect e) {
        // Most objects are datasets, and this is the name to look for either way.
        check.report(path.parent() == null ? path.locate(e.finding()) : named(path, e));
        return;
      }
      boolean dataset = !header.isGroup() && header.isDataset() && path.parent() != null;
      Consumer<Defect> report =
          once(e -> check.report(dataset ? named(path, e) : path.locate(e.finding())));
      lost.forEach(report);
      if (header.has(MessageType.UNKNOWN)) {
        report.accept(
            Defect.unverified(
                FindingKind.UNSUPPORTED_FEATURE, "the header has a message of unknown type"));
      }
      FieldAttributes field = new FieldAttributes(check.inspection(), references);
      attributes(path, header, field, report);
      try {
        if (dataset) {
          check.inspection().foundArray();
          if (netcdf.isDimensionScale(address)) {
            check.inspection().foundCoordinate(path.toString());
          }
          Dataset found = Dataset.of(file, header);
          ByteBuffer type = header.encoded(again, MessageType.DATATYPE);
          ValueSink values = field.watch(path.toString(), address, role(address), found, type);
          new DatasetCheck(check, path, found, references, linked, values)
              .run(heap, overlaps.owner(path, address), netcdf.isBareDimension(address));
        } else if (header.isGroup()) {
          groups.add(new PendingGroup(path, address));
        } else if (header.has(MessageType.DATATYPE) && path.parent() != null) {
          Datatype.of(file, header);
        } else {
          throw Defect.damaged(
              FindingKind.BAD_METADATA, "the object is no group, dataset or datatype");
        }
      } catch (Defect e) {
        // If a block of the header is lost, the messages that it held are not reported as well.
        if (lost.isEmpty()) {
          report.accept(e);
        }
      }
    }

    private Field.Role role(long address) {
      if (netcdf.isBareDimension(address)) {
        return Field.Role.DIMENSION;
      }
      return netcdf.isDimensionScale(address) ? Field.Role.COORDINATE : Field.Role.DATA;
    }

    private void attributes(
        ObjectPath path, ObjectHeader header, FieldAttributes field, Consumer<Defect> report) {
      Consumer<Attribute> each =
          attribute -> {
            try {
              references.check(attribute.type(), attribute.data());
              netcdf.note(path, header.address(), attribute, references);
              field.note(attribute);
            } catch (Defect e) {
              String detail = "attribute " + attribute.name() + " is lost: " + e.getMessage();
              report.accept(
                  new Defect(Finding.of(e.finding().kind(), e.finding().outcome(), detail)));
            }
          };
      try {
        Attribute.forEach(file, header, each, report);
      } catch (Defect e) {
        report.accept(e);
      }
    }

    void links(PendingGroup group) {
      Consumer<Defect> report = once(e -> check.report(group.path().locate(e.finding())));
      try {
        ObjectHeader header = ObjectHeader.read(again, group.address(), alreadyReported -> {});
        Group.open(file, header, report).forEach(link -> follow(group, link), report);
      } catch (Defect e) {
        report.accept(e);
      }
    }

    private void follow(PendingGroup group, Link link) {
      ObjectPath path = group.path().child(link.name());
      if (link instanceof Link.Hard hard) {
        object(path, hard.address());
      } else if (link instanceof Link.Soft soft) {
        if (linked.dangles(group.address(), soft.path())) {
          String detail = "the soft link /" + path + " leads to nothing at " + soft.path();
          check.report(Finding.of(FindingKind.DANGLING_LINK, Outcome.INTACT, detail));
        }
      } else if (link instanceof Link.External external) {
        try {
          linked.requireObject(external.file(), external.path());
        } catch (Defect e) {
          check.report(path.locate(e.finding()));
        }
      } else {
        String detail = "/" + path + " is a user-defined link, which only its program can follow";
        check.report(Finding.of(FindingKind.USER_DEFINED_LINK, Outcome.INTACT, detail));
      }
    }
  }

  private static Finding named(ObjectPath path, Defect defect) {
    return defect.finding().inArray(path.toString());
  }

  /** One lost heap block would otherwise be reported for every link or attribute in it. */
  private static Consumer<Defect> once(Consumer<Defect> report) {
    Set<Finding> reported = new HashSet<>();
    return defect -> {
      if (reported.size() > 1000) {
        reported.clear();
      }
      if (reported.add(defect.finding())) {
        report.accept(defect);
      }
    };
  }
}
