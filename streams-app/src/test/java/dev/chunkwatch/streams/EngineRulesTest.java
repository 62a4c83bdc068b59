package dev.chunkwatch.streams;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Pace;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.FiringAlerts;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Rows;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.apache.avro.specific.SpecificRecordBase;
import org.junit.jupiter.api.Test;

/** Holds the parts of the engine's design that its types cannot. */
class EngineRulesTest {
  private static final String ENGINE = "..streams.engine..";
  private static final String PROJECTIONS = "..streams.projection..";
  private static final String DETECTORS = "..streams.detector..";
  private static final String PUBLISHERS = "..streams.publish..";
  private static final JavaClasses MONITOR =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.chunkwatch.streams");
  private static final JavaClasses CORE =
      MONITOR.that(
          JavaClass.Predicates.resideInAnyPackage(ENGINE, PROJECTIONS, DETECTORS, PUBLISHERS));

  @Test
  void aPhaseKnowsOnlyTheEngineAndTheProjections() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("engine")
        .definedBy(ENGINE)
        .layer("projections")
        .definedBy(PROJECTIONS)
        .layer("detectors")
        .definedBy(DETECTORS)
        .layer("publishers")
        .definedBy(PUBLISHERS)
        .layer("hosts")
        .definedBy("dev.chunkwatch.streams", "..streams.topology..", "..streams.replay..")
        .whereLayer("engine")
        .mayNotAccessAnyLayer()
        .whereLayer("projections")
        .mayOnlyAccessLayers("engine")
        .whereLayer("detectors")
        .mayOnlyAccessLayers("engine", "projections")
        .whereLayer("publishers")
        .mayOnlyAccessLayers("engine", "projections")
        .check(MONITOR);
  }

  @Test
  void noDetectorNamesAnother() {
    slices().matching("..streams.detector.(*)..").should().notDependOnEachOther().check(CORE);
  }

  @Test
  void aDetectorIsInThePackageOfItsKindAndNamesNoOtherKind() {
    for (Detector detector : Rules.DETECTORS) {
      String own = "dev.chunkwatch.streams.detector." + detector.kind().id().replace("-", "");
      assertThat(detector.getClass().getPackageName()).isEqualTo(own);
      noClasses()
          .that(resideInAPackage(DETECTORS).and(DescribedPredicate.not(resideInAPackage(own))))
          .should()
          .accessField(AlertKind.class, detector.kind().name())
          .check(CORE);
    }
  }

  @Test
  void detectorsAndPublishersCannotChangeSharedState() {
    noClasses()
        .that()
        .resideInAnyPackage(DETECTORS, PUBLISHERS)
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(ProjectionContext.class, Rows.class, FiringAlerts.class)
        .orShould()
        .setFieldWhere(
            DescribedPredicate.describe(
                "it is in another package",
                access ->
                    !access
                        .getTargetOwner()
                        .getPackage()
                        .equals(access.getOriginOwner().getPackage())))
        .orShould()
        .callMethodWhere(
            DescribedPredicate.describe(
                "it changes an Avro value",
                call ->
                    call.getTargetOwner().isAssignableTo(SpecificRecordBase.class)
                        && call.getName().startsWith("set")))
        .check(CORE);
  }

  @Test
  void aRuleHasNoFields() {
    noFields()
        .that()
        .areDeclaredInClassesThat()
        .implement(Rule.class)
        .should()
        .notBeStatic()
        .check(MONITOR);
    noFields().that().areStatic().should().notBeFinal().check(CORE);
  }

  @Test
  void rulesKnowNoKafkaFileClockOrChance() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.kafka..", "dev.chunkwatch.kafka..")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Random.class, UUID.class, Files.class)
        .orShould()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .check(CORE);
  }

  @Test
  void onlyKeyClockSwitchesBetweenLiveAndRecordedTime() {
    noClasses()
        .that()
        .doNotHaveSimpleName("KeyClock")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Pace.class)
        .check(CORE);
    noClasses()
        .that()
        .resideInAnyPackage(DETECTORS, PUBLISHERS)
        .should()
        .callMethod(Batch.class, "getRecordedAt")
        .orShould()
        .callMethod(WriterEvent.class, "recorded")
        .check(CORE);
  }

  @Test
  void noRuleReadsEvidence() {
    noClasses()
        .should()
        .callMethod(Alert.class, "getEvidence")
        .orShould()
        .callMethod(AlertJson.class, "evidence", Alert.class)
        .check(CORE);
  }

  /** Rows are stored by name. The two tables named "published" are under different kinds of key. */
  @Test
  void noTwoTablesShareAName() throws IllegalAccessException {
    List<String> names = new ArrayList<>();
    for (JavaClass type : CORE) {
      for (JavaField declared : type.getFields()) {
        if (declared.getRawType().isAssignableTo(Table.class)
            && declared.getModifiers().contains(JavaModifier.STATIC)) {
          Field field = declared.reflect();
          field.setAccessible(true);
          names.add(((Table<?>) field.get(null)).name());
        }
      }
    }

    assertThat(names.remove("published")).isTrue();
    assertThat(names).doesNotHaveDuplicates();
  }
}
