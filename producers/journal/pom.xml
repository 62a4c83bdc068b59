<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkwatch</groupId>
    <artifactId>chunkwatch</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>chunkwatch-journal</artifactId>
  <description>The journal format and the spool's layout, stated once for Java and C.</description>

  <dependencies>
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-testing</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
