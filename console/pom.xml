<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkwatch</groupId>
    <artifactId>chunkwatch</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>chunkwatch-console</artifactId>
  <description>The web pages, their JSON API and the post-mortem report.</description>

  <dependencies>
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-queries</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-kafka</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-streams-app</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.javalin</groupId>
      <artifactId>javalin</artifactId>
      <version>7.3.0</version>
      <exclusions>
        <!-- Only for deploying web archives, and it brings a dozen jars with it. -->
        <exclusion>
          <groupId>org.eclipse.jetty.ee10</groupId>
          <artifactId>jetty-ee10-annotations</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.samskivert</groupId>
      <artifactId>jmustache</artifactId>
      <version>1.16</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
