<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkwatch</groupId>
    <artifactId>chunkwatch</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>chunkwatch-formats</artifactId>
  <description>Checks HDF5, NetCDF and Zarr chunk by chunk. Knows nothing of Kafka.</description>

  <dependencies>
    <!-- For FindingKind alone: the verify command runs without Avro and Kafka. -->
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-schemas</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>com.scalableminds</groupId>
      <artifactId>blosc-java</artifactId>
      <version>0.1-1.21.4</version>
    </dependency>
    <dependency>
      <groupId>com.github.luben</groupId>
      <artifactId>zstd-jni</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fulcrumgenomics</groupId>
      <artifactId>jlibdeflate</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>at.yawk.lz4</groupId>
      <artifactId>lz4-java</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-compress</artifactId>
    </dependency>
    <dependency>
      <groupId>org.tukaani</groupId>
      <artifactId>xz</artifactId>
      <version>1.12</version>
    </dependency>
    <!-- Credentials and profiles for S3. The launcher adds them only for an s3:// URL. -->
    <dependency>
      <groupId>software.amazon.awssdk</groupId>
      <artifactId>auth</artifactId>
      <version>2.61.7</version>
    </dependency>
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-testing</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- For the guard, whose rollback logs are read here. -->
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-native</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
