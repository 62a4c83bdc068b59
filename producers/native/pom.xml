<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.chunkwatch</groupId>
    <artifactId>chunkwatch</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>chunkwatch-native</artifactId>
  <description>The capture library and run, in C.</description>

  <dependencies>
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-journal</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.chunkwatch</groupId>
      <artifactId>chunkwatch-testing</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>generate-header</id>
            <phase>compile</phase>
            <goals>
              <goal>java</goal>
            </goals>
            <configuration>
              <mainClass>dev.chunkwatch.journal.CHeader</mainClass>
              <classpathScope>compile</classpathScope>
              <arguments>
                <argument>${project.build.directory}/generated-c/journal_format.h</argument>
              </arguments>
            </configuration>
          </execution>
          <execution>
            <id>compile-c</id>
            <phase>compile</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${project.basedir}/build.sh</executable>
              <arguments>
                <argument>${project.build.directory}/generated-c</argument>
                <argument>${project.build.directory}/libexec</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
