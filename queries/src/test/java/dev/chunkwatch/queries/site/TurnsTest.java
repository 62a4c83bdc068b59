package dev.chunkwatch.queries.site;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class TurnsTest {
  @Test
  @Timeout(60)
  void aUserWhoHasAllTheirPlacesLeavesOthersTheirs() throws InterruptedException {
    Turns turns = new Turns();
    List<Turns.Place> flood = new ArrayList<>();
    while (flood.size() < Turns.MAX_CONNECTIONS_PER_USER) {
      flood.add(turns.admit("bob").orElseThrow());
    }
    for (Turns.Place place : flood.subList(0, Turns.MAX_TURNS_PER_USER)) {
      place.awaitRoom(SiteProtocol.MAX_BYTES);
      place.awaitTurn();
    }

    assertThat(turns.admit("bob")).isEmpty();
    try (Turns.Place other = turns.admit("ada").orElseThrow()) {
      other.awaitRoom(SiteProtocol.MAX_BYTES);
      other.awaitTurn();
    }
    flood.get(0).close();
    turns.admit("bob").orElseThrow().awaitRoom(0);
  }
}
