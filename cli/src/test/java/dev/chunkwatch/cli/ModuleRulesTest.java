package dev.chunkwatch.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import org.apache.kafka.clients.consumer.Consumer;

@AnalyzeClasses(packages = "dev.chunkwatch", importOptions = ImportOption.DoNotIncludeTests.class)
class ModuleRulesTest {

  @ArchTest
  static final ArchRule ONLY_THE_CLI_WIRES_PARTS_TOGETHER =
      layeredArchitecture()
          .consideringOnlyDependenciesInLayers()
          .layer("schemas")
          .definedBy("dev.chunkwatch.schemas..", "dev.chunkwatch.avro..")
          .layer("kafka")
          .definedBy("dev.chunkwatch.kafka..")
          .layer("queries")
          .definedBy("dev.chunkwatch.queries..")
          .layer("journal")
          .definedBy("dev.chunkwatch.journal..")
          .layer("agent")
          .definedBy("dev.chunkwatch.agent..")
          .layer("producer")
          .definedBy("dev.chunkwatch.producer..")
          .layer("streams")
          .definedBy("dev.chunkwatch.streams..")
          .layer("formats")
          .definedBy("dev.chunkwatch.formats..")
          .layer("revalidator")
          .definedBy("dev.chunkwatch.revalidator..")
          .layer("connectors")
          .definedBy("dev.chunkwatch.connectors..")
          .layer("console")
          .definedBy("dev.chunkwatch.console..")
          .layer("cli")
          .definedBy("dev.chunkwatch.cli..")
          .whereLayer("schemas")
          .mayNotAccessAnyLayer()
          .whereLayer("journal")
          .mayNotAccessAnyLayer()
          .whereLayer("formats")
          .mayOnlyAccessLayers("schemas")
          .whereLayer("producer")
          .mayOnlyAccessLayers("journal")
          .whereLayer("agent")
          .mayOnlyAccessLayers("journal", "kafka", "schemas")
          .whereLayer("kafka")
          .mayOnlyAccessLayers("schemas")
          .whereLayer("queries")
          .mayOnlyAccessLayers("formats", "journal", "kafka", "schemas")
          .whereLayer("connectors")
          .mayOnlyAccessLayers("kafka", "schemas")
          .whereLayer("streams")
          .mayOnlyAccessLayers("kafka", "schemas")
          .whereLayer("console")
          .mayOnlyAccessLayers("kafka", "queries", "schemas", "streams")
          .whereLayer("revalidator")
          .mayOnlyAccessLayers("formats", "journal", "kafka", "schemas");

  @ArchTest
  static final ArchRule THE_AGENTS_PACKAGES_FORM_NO_CYCLE =
      slices().matching("dev.chunkwatch.agent.(*)..").should().beFreeOfCycles();

  @ArchTest
  static final ArchRule FORMATS_AND_JOURNALS_KNOW_NO_KAFKA =
      noClasses()
          .that()
          .resideInAnyPackage(
              "dev.chunkwatch.formats..", "dev.chunkwatch.journal..", "dev.chunkwatch.producer..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage("org.apache.kafka..", "kafka..");

  @ArchTest
  static final ArchRule ONLY_THE_KAFKA_MODULE_USES_A_CONSUMER =
      noClasses()
          .that()
          .resideOutsideOfPackage("dev.chunkwatch.kafka..")
          .and()
          // It only makes the consumer that Kafka Streams uses.
          .haveNameNotMatching(".*\\.MonitorClients.*")
          .should()
          .dependOnClassesThat()
          .areAssignableTo(Consumer.class)
          .because("TopicReader handles bad records and outages in one way");

  @ArchTest
  static final ArchRule THE_REVALIDATORS_PACKAGES_FORM_NO_CYCLE =
      slices().matching("dev.chunkwatch.revalidator.(*)..").should().beFreeOfCycles();

  @ArchTest
  static final ArchRule THE_CONNECTORS_PACKAGES_FORM_NO_CYCLE =
      slices().matching("dev.chunkwatch.connectors.(*)..").should().beFreeOfCycles();

  @ArchTest
  static final ArchRule USER_DATA_IS_NEVER_MAPPED_OR_LOCKED =
      noClasses()
          .that()
          .resideInAnyPackage("dev.chunkwatch.formats..", "dev.chunkwatch.revalidator..")
          .should()
          .dependOnClassesThat()
          .belongToAnyOf(FileChannel.MapMode.class, FileLock.class)
          .orShould()
          .callMethod(FileChannel.class, "lock")
          .orShould()
          .callMethod(FileChannel.class, "tryLock");
}
