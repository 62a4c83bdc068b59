package dev.chunkwatch.streams.replay.story;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a replay found. Times are the broker's, less each event's age, so no node's clock enters
 * into them. No text is escaped. Only the lists of alerts grow, by one for each cause and target.
 *
 * @param start the time of the first thing told; with {@code end}, the range of a time axis
 * @param lanes by task, rank and start; of too many, the rarer fates are kept
 * @param targets by path; of too many, those with losses or alerts are kept
 * @param happenings oldest first
 * @param alerts each one's latest state, in the order they fired
 * @param alertChanges each state that an alert has had, oldest first
 * @param comparison null unless settings were overridden, in which case all else is under those
 * @param notes what limits the story, in sentences
 */
public record Story(
    ReplaySelection selection,
    Instant start,
    Instant end,
    Excerpt<WriterLane> lanes,
    Excerpt<TargetStory> targets,
    Excerpt<TimelineEntry> happenings,
    List<Alert> alerts,
    Excerpt<Alert> alertChanges,
    @Nullable AlertComparison comparison,
    List<String> notes) {}
