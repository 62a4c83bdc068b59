package dev.chunkwatch.formats.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManifestWriterTest {
  @TempDir Path temp;

  @Test
  void aManifestIsForcedToDiskAsADraft() throws IOException {
    Path file = temp.resolve("manifest");
    Path events = temp.resolve("events.jfr");
    try (Recording recording = new Recording();
        ManifestWriter writer = ManifestWriter.create(file)) {
      recording.enable("jdk.FileForce").withoutThreshold();
      recording.start();
      writer.startTarget("a.h5", true);
      writer.commit();
      recording.stop();
      recording.dump(events);
    }

    assertThat(RecordingFile.readAllEvents(events).stream().map(event -> event.getString("path")))
        .anyMatch(path -> path != null && path.contains(".chunkwatch-manifest-"));
    try (Manifest manifest = Manifest.open(file)) {
      assertThat(manifest.targets()).containsExactly("a.h5");
    }
  }
}
