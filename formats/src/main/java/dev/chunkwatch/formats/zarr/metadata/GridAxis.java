package dev.chunkwatch.formats.zarr.metadata;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import java.util.NavigableMap;
import java.util.TreeMap;

/** How one dimension is cut into chunks: runs of equal edge lengths. A regular grid has one run. */
public final class GridAxis {
  private final long length;
  private final NavigableMap<Long, Run> runsByFirstChunk = new TreeMap<>();
  private Run last = new Run(0, 0, 1);
  private long chunks;
  private long covered;

  private record Run(long firstChunk, long start, long edge) {}

  private GridAxis(long length) {
    this.length = length;
  }

  static GridAxis regular(long length, long edge) throws Defect {
    GridAxis axis = new GridAxis(length);
    axis.append(edge, SaturatingMath.SATURATED);
    return axis;
  }

  /** The rectilinear grid's form: one edge, or a list of edges and [edge, count] pairs. */
  static GridAxis rectilinear(long length, JsonNode edges) throws Defect {
    String field = "chunk_shapes";
    if (!edges.isArray()) {
      return regular(length, MetadataJson.size(edges, field));
    }
    GridAxis axis = new GridAxis(length);
    for (JsonNode run : edges) {
      if (run.isArray()) {
        axis.append(MetadataJson.size(run.path(0), field), MetadataJson.size(run.path(1), field));
      } else {
        axis.append(MetadataJson.size(run, field), 1);
      }
    }
    if (axis.covered < length) {
      throw MetadataJson.invalid("its chunks do not cover its shape");
    }
    return axis;
  }

  private void append(long edge, long max) throws Defect {
    if (covered >= length) {
      return;
    }
    if (edge == 0) {
      throw MetadataJson.invalid("its chunks have an edge of length 0");
    }
    long count = Math.min(max, SaturatingMath.divideUp(length - covered, edge));
    last = new Run(chunks, covered, edge);
    runsByFirstChunk.put(chunks, last);
    chunks += count;
    covered = SaturatingMath.plus(covered, SaturatingMath.times(count, edge));
  }

  public long length() {
    return length;
  }

  long chunks() {
    return chunks;
  }

  boolean isRegular() {
    return runsByFirstChunk.size() <= 1;
  }

  /** A chunk's stored length, which may reach past the end of the array. */
  long edge(long chunk) {
    return runOf(chunk).edge();
  }

  /** The elements of the chunks from {@code first} up to, but not including, {@code stop}. */
  Finding.Range elements(long first, long stop) {
    return new Finding.Range(start(first), start(stop));
  }

  private long start(long chunk) {
    if (chunk >= chunks) {
      return length;
    }
    Run run = runOf(chunk);
    return run.start() + (chunk - run.firstChunk()) * run.edge();
  }

  /** This is asked twice per chunk and dimension, and a regular grid needs no search. */
  private Run runOf(long chunk) {
    return chunk >= last.firstChunk() ? last : runsByFirstChunk.floorEntry(chunk).getValue();
  }
}
