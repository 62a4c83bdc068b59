package dev.chunkwatch.streams.projection.content;

import java.util.List;

/** Changes that one writer made, in their order. {@code job} is the id of the writer's job. */
public record ChangeRun(String writer, String job, List<Change> changes) {}
