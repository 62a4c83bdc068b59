package dev.chunkwatch.console.pages;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.Excerpt;
import dev.chunkwatch.streams.replay.story.Story;
import dev.chunkwatch.streams.replay.story.TargetStory;
import dev.chunkwatch.streams.replay.story.TargetStory.Loss;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class PostMortemPageTest {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

  @Test
  void aFearedLossIsToldButNotCounted() {
    Excerpt<Loss> losses =
        whole(
            List.of(
                new Loss(START, 3 << 20, "One writer was killed.", false),
                new Loss(START, 5 << 20, "The other's node is silent.", true)));
    TargetStory target =
        new TargetStory(
            Key.target(null, "/a.h5"), 2, 8 << 20, List.of(), none(), losses, false, null);
    Story story =
        new Story(
            ReplaySelection.job("mc"),
            START,
            START.plusSeconds(60),
            none(),
            whole(List.of(target)),
            none(),
            List.of(),
            none(),
            null,
            List.of());

    assertThat(PostMortemPage.of(story))
        .contains("<span>Never flushed</span><strong>3.0 MiB</strong>", "node is silent.");
  }

  private static <T> Excerpt<T> whole(List<T> items) {
    return new Excerpt<>(items, 0);
  }

  private static <T> Excerpt<T> none() {
    return whole(List.of());
  }
}
