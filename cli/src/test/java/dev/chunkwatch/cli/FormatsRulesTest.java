package dev.chunkwatch.cli;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.zarr.ZarrKeyChecker;
import dev.chunkwatch.schemas.FindingKind;
import java.io.File;
import java.io.FileInputStream;
import java.io.RandomAccessFile;

@AnalyzeClasses(
    packages = "dev.chunkwatch.formats",
    importOptions = ImportOption.DoNotIncludeTests.class)
class FormatsRulesTest {
  private static final String[] CHECKERS = {
    "..formats.hdf5..", "..formats.netcdf3..", "..formats.zarr.."
  };

  @ArchTest
  static final ArchRule CHECKERS_READ_ONLY_THROUGH_THE_STORAGE_INTERFACE =
      noClasses()
          .that()
          .resideInAnyPackage(CHECKERS)
          .or()
          .resideInAnyPackage("..formats.codec..", "..formats.plugin..", "..formats.workers..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage("java.nio.file..", "java.nio.channels..")
          .orShould()
          .dependOnClassesThat()
          .belongToAnyOf(
              File.class, FileInputStream.class, RandomAccessFile.class, LocalStorage.class);

  /** The exception is the check of single keys, which only Zarr has. */
  @ArchTest
  static final ArchRule A_FORMAT_IS_REACHED_ONLY_THROUGH_ITS_PLUGIN =
      noClasses()
          .that()
          .resideOutsideOfPackages(CHECKERS)
          .and()
          .resideOutsideOfPackages("..formats.plugin..", "..formats.salvage..")
          .should()
          .dependOnClassesThat(
              resideInAnyPackage(CHECKERS).and(not(belongToAnyOf(ZarrKeyChecker.class))));

  /** The verify command has neither Avro nor Kafka on its class path. */
  @ArchTest
  static final ArchRule OF_THE_SCHEMAS_ONLY_THE_KINDS_OF_FINDINGS_ARE_USED =
      noClasses()
          .should()
          .dependOnClassesThat(
              resideInAnyPackage("dev.chunkwatch.schemas..", "dev.chunkwatch.avro..")
                  .and(not(belongToAnyOf(FindingKind.class, FindingKind[].class))));

  @ArchTest
  static final ArchRule PACKAGES_FORM_NO_CYCLE =
      slices().matching("dev.chunkwatch.(**)").should().beFreeOfCycles();
}
