package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Dataspace;
import dev.chunkwatch.formats.hdf5.dataset.DataspaceSelection.Run;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.VirtualMapping;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Checks that the sources of a virtual dataset exist and are large enough. HDF5 silently reads
 * fill, or bytes of something else, where one is not.
 */
final class VirtualDatasetCheck {
  private static final Pattern ESCAPE = Pattern.compile("%[%b]");
  private static final int MAX_NUMBERED_SOURCES = 100_000;

  private final List<Long> shape;
  private final long elements;
  private final LinkedFiles linked;
  private final Consumer<Finding> report;
  private int numberedLeft = MAX_NUMBERED_SOURCES;

  VirtualDatasetCheck(Dataspace space, LinkedFiles linked, Consumer<Finding> report) {
    this.shape = space.shape();
    this.elements = space.elements();
    this.linked = linked;
    this.report = report;
  }

  void run(List<VirtualMapping> mappings) throws Defect {
    for (VirtualMapping mapping : mappings) {
      List<Run> runs = mapping.backs().runs();
      if (!runs.isEmpty() && runs.size() != shape.size()) {
        throw Defect.damaged(
            FindingKind.BAD_METADATA, "a mapping disagrees with the dataset's rank");
      }
      int axis = runs.stream().map(Run::count).toList().indexOf(Block.UNDEFINED);
      if (axis >= 0 && (isNumbered(mapping.file()) || isNumbered(mapping.dataset().bytes()))) {
        numbered(mapping, axis);
      } else if (mapping.backs().elements() != 0) {
        require(mapping, 0, runs);
      }
    }
  }

  /**
   * Each block along the unlimited axis has its own source. Those in the recorded shape are due.
   */
  private void numbered(VirtualMapping mapping, int axis) throws Defect {
    List<Run> runs = new ArrayList<>(mapping.backs().runs());
    Run all = runs.get(axis);
    long start = all.start();
    for (long number = 0; start >= 0 && start < shape.get(axis); number++, start += all.stride()) {
      if (numberedLeft-- == 0) {
        throw Defect.unverified(
            FindingKind.LIMIT, "only the first 100,000 numbered sources are looked for");
      }
      runs.set(axis, new Run(start, 1, 1, all.block()));
      require(mapping, number, runs);
    }
  }

  private void require(VirtualMapping mapping, long number, List<Run> runs) {
    try {
      String file = expand(mapping.file(), number);
      StoredName path = new StoredName(expand(mapping.dataset().bytes(), number));
      Dataset source = linked.requireDataset(file, path);
      if (!isLargeEnough(source, mapping)) {
        throw LinkedFiles.missing(
            path
                + " in "
                + file
                + " has the shape "
                + source.space().shape()
                + ", which lacks elements that are mapped");
      }
    } catch (Defect e) {
      report.accept(e.finding().covering(bounds(runs)));
    }
  }

  private boolean isLargeEnough(Dataset source, VirtualMapping mapping) {
    Dataspace space = source.space();
    // HDF5 works out the shape of a growing virtual dataset each time that it is opened.
    if (source.layout() instanceof Layout.Virtual && space.maxShape().contains(Block.UNDEFINED)) {
      return true;
    }
    List<Run> takes = mapping.takes().runs();
    if (takes.isEmpty()) {
      long due = mapping.backs().elements();
      return space.elements() >= (due == Block.UNDEFINED ? elements : due);
    }
    return takes.size() == space.rank()
        && IntStream.range(0, takes.size())
            .allMatch(
                i -> takes.get(i).isUnlimited() || takes.get(i).stop() <= space.shape().get(i));
  }

  private List<Range> bounds(List<Run> runs) {
    List<Range> region = new ArrayList<>();
    for (int axis = 0; axis < shape.size(); axis++) {
      long size = shape.get(axis);
      Run run = runs.isEmpty() ? new Run(0, 1, 1, size) : runs.get(axis);
      long stop = run.isUnlimited() ? size : run.stop();
      region.add(new Range(Math.min(run.start(), size), Math.min(stop, size)));
    }
    return region;
  }

  private static boolean isNumbered(String name) {
    return !expand(name, 0).equals(expand(name, 1));
  }

  private static String expand(String name, long number) {
    return ESCAPE
        .matcher(name)
        .replaceAll(match -> match.group().equals("%b") ? Long.toString(number) : "%");
  }
}
