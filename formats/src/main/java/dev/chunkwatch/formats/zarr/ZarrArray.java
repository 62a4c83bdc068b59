package dev.chunkwatch.formats.zarr;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.PiecewiseCheck;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.check.ValueSink;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.codec.CodecPipeline;
import dev.chunkwatch.formats.zarr.codec.CodecPipelineBuilder;
import dev.chunkwatch.formats.zarr.metadata.ArrayMetadata;
import dev.chunkwatch.formats.zarr.metadata.NamedConfiguration;
import dev.chunkwatch.formats.zarr.metadata.Regions;
import dev.chunkwatch.formats.zarr.metadata.ZarrNode;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** An array whose chunks can be checked. */
final class ZarrArray {
  /** Per shard. Past these, one finding stands for the rest. */
  private static final int MAX_ABSENT_RUNS = 16;

  private static final int MAX_DEFECTS = 10_000;

  private final String path;
  private final ArrayMetadata metadata;
  private final boolean regular;
  private CodecPipeline first;
  private ValueSink values = ValueSink.NONE;

  ZarrArray(String path, ArrayMetadata metadata) throws Defect {
    this.path = path;
    this.metadata = metadata;
    this.regular = metadata.grid().isRegular();
    this.first = pipeline(Collections.nCopies(metadata.grid().rank(), 0L));
  }

  String path() {
    return path;
  }

  ArrayMetadata metadata() {
    return metadata;
  }

  /** Has the values of the chunks that follow searched for gaps. */
  void watch(ZarrNode node, Inspection inspection) throws Defect {
    values = ZarrFields.watch(path, node, metadata, inspection);
    if (!values.equals(ValueSink.NONE) && node.document().path("order").asText().equals("F")) {
      // Zarr 2 has no codec for this, and only a look at the values needs to know.
      List<NamedConfiguration> codecs = new ArrayList<>(metadata.codecs());
      codecs.add(
          0,
          new NamedConfiguration(
              "transpose", JsonNodeFactory.instance.objectNode().put("order", "F")));
      long[] shape = metadata.grid().chunkShape(Collections.nCopies(metadata.grid().rank(), 0L));
      first = CodecPipelineBuilder.of(shape, metadata.itemSize(), metadata.typeName(), codecs);
    }
  }

  /** These elements lie in chunks that are not stored. */
  void absent(List<Finding.Range> region) {
    values.absent(region, ZarrFields.chunkShape(metadata.grid()));
  }

  /** Reports why its chunks will not be fully checked, if they will not. */
  void reportUnverified(Inspection inspection) {
    first.unverified().stream()
        .distinct()
        .forEach(finding -> inspection.report(finding.inArray(path)));
  }

  /** Has the file at a key checked as the chunk at a position. */
  void check(String key, List<Long> position, StorageEntry.File file, StoreInspection inspection) {
    List<Finding.Range> region = metadata.grid().region(position);
    PiecewiseCheck check;
    try {
      check = new Placed(regular ? first : pipeline(position), region, Piece.of(values, region));
    } catch (Defect e) {
      inspection.report(place(position, e.finding()));
      check = PiecewiseCheck.plain();
    }
    inspection.check(new Chunk(path, position, region, key, 0, file.size()), file.opener(), check);
  }

  Finding place(List<Long> position, Finding finding) {
    return finding.inArray(path).atChunk(position).covering(metadata.grid().region(position));
  }

  private CodecPipeline pipeline(List<Long> position) throws Defect {
    long[] shape = metadata.grid().chunkShape(position);
    return CodecPipelineBuilder.of(
        shape, metadata.itemSize(), metadata.typeName(), metadata.codecs());
  }

  /** Moves findings from a shard's own coordinates to the array's, and bounds their number. */
  private record Placed(CodecPipeline pipeline, List<Finding.Range> region, Piece piece)
      implements PiecewiseCheck {
    @Override
    public void checkSize(long size) throws Defect {
      pipeline.checkSize(size);
    }

    @Override
    public long check(ChunkReader stored, Consumer<Finding> findings) throws Defect, IOException {
      Map<Outcome, Integer> counts = new HashMap<>(0);
      return pipeline.check(
          stored,
          piece,
          finding -> {
            List<Finding.Range> elements = Regions.within(region, finding.region());
            boolean absent = finding.kind().equals(FindingKind.ABSENT_CHUNKS);
            // The last shard of a dimension has room for inner chunks that the array has not.
            if (absent && Regions.isEmpty(elements)) {
              return;
            }
            int over =
                counts.merge(finding.outcome(), 1, Integer::sum)
                    - (absent ? MAX_ABSENT_RUNS : MAX_DEFECTS);
            if (over <= 0) {
              findings.accept(finding.covering(elements));
            } else if (over == 1) {
              findings.accept(
                  finding.covering(region).saying("and more like these in " + Finding.THIS_SHARD));
            }
          });
    }
  }
}
