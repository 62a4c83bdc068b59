package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.List;

/**
 * A box that appears to hold no data.
 *
 * @param what is there in its place, as the end of a sentence
 */
record Gap(List<Range> region, String what) {}
