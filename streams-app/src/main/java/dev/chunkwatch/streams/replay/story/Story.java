package dev.chunkwatch.streams.replay.story;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of a replay. Times are the broker's minus each event's age, so they do not depend on
 * any node's clock. No text is escaped. Every list has a size limit except {@code alerts}, which
 * has an item for each cause and target.
 *
 * @param start the time of the first event shown; with {@code end}, the range of a time axis
 * @param lanes sorted by task, rank and start; if there are too many, rare endings are kept first
 * @param targets sorted by path; if there are too many, those with losses or alerts are kept first
 * @param timeline oldest first
 * @param alerts each one's latest state, in the order they fired
 * @param alertChanges each state that an alert has had, oldest first
 * @param comparison null unless settings were overridden; then the whole story is under those
 * @param notes sentences for the user on what may be missing
 */
public record Story(
    ReplaySelection selection,
    Instant start,
    Instant end,
    Excerpt<WriterLane> lanes,
    Excerpt<TargetStory> targets,
    Excerpt<TimelineEntry> timeline,
    List<Alert> alerts,
    Excerpt<Alert> alertChanges,
    @Nullable AlertComparison comparison,
    List<String> notes) {}
