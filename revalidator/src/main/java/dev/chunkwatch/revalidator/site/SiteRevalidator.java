package dev.chunkwatch.revalidator.site;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.queue.AnswerSender;
import dev.chunkwatch.revalidator.queue.RequestConsumer;
import dev.chunkwatch.revalidator.routing.RevalidatorAddress;
import dev.chunkwatch.schemas.Role;
import java.util.List;

/** Answers the requests that are passed on to this host's site agent. It opens no user's file. */
public final class SiteRevalidator implements Role {
  private final AnswerSender sender;
  private final UserQueues queues;
  private final RequestConsumer consumer;

  /** Starts it. {@code child} is a command that runs a {@link ChildLoop}. */
  public SiteRevalidator(KafkaCluster kafka, String host, List<String> child) {
    sender = new AnswerSender(kafka);
    queues = new UserQueues(host, new UserProcesses(child), sender::send, UserQueues.Times.DEFAULT);
    consumer =
        new RequestConsumer(
            kafka, RevalidatorAddress.ofAgent(host), host, new DigestPageStore(), queues);
  }

  @Override
  public boolean isReady() {
    return consumer.isMember();
  }

  @Override
  public void close() {
    consumer.stop();
    queues.close();
    sender.close();
    consumer.awaitEnd();
  }
}
