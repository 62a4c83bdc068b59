package dev.chunkwatch.cli.cluster;

import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** A broker behind TLS and SASL, which allows each account only what docs/cluster.md lists. */
final class SecureBroker {
  static final String ADMIN = "admin";
  static final String STORE_PASSWORD = "of-this-test";

  private static final String LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule";
  private static final Pattern ROW =
      Pattern.compile("\\| (\\S+) \\| (Topic|Group|TransactionalId) \\| (.*) \\| (.*) \\|");

  final int port = Deployment.freePort();
  final Server server;
  final Path keys;
  final Path certificate;
  final List<String> accounts = new ArrayList<>(List.of(ADMIN));

  private final List<AclBinding> acls = documentedAcls();

  SecureBroker(Deployment site) throws Exception {
    keys = site.root.resolve("keys.p12");
    certificate = site.root.resolve("ca.pem");
    keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1");
    keytool("-exportcert", "-rfc", "-file", certificate);
    acls.stream()
        .map(acl -> acl.entry().principal().substring("User:".length()))
        .distinct()
        .forEach(accounts::add);
    String users =
        accounts.stream()
            .map(account -> " user_%s=\"%s\"".formatted(account, password(account)))
            .collect(Collectors.joining());
    // The broker's own traffic, on two more loopback ports, is the anonymous user's.
    String configuration =
        """
        listeners=CLIENTS://127.0.0.1:%d,OWN://127.0.0.1:%d,CONTROLLER://@
        listener.security.protocol.map=CLIENTS:SASL_SSL,OWN:PLAINTEXT,CONTROLLER:PLAINTEXT
        inter.broker.listener.name=OWN
        sasl.enabled.mechanisms=PLAIN
        listener.name.clients.plain.sasl.jaas.config=%s required%s;
        ssl.keystore.type=PKCS12
        ssl.keystore.location=%s
        ssl.keystore.password=%s
        authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
        super.users=User:admin;User:ANONYMOUS
        """
            .formatted(port, Deployment.freePort(), LOGIN, users, keys, STORE_PASSWORD);
    server = Brokers.start(site, 1, id -> configuration).get(0);
  }

  static String password(String account) {
    return "secret-of-" + account;
  }

  String clientFile(String account, String password) {
    return """
    bootstrap.servers=127.0.0.1:%d
    security.protocol=SASL_SSL
    sasl.mechanism=PLAIN
    sasl.jaas.config=%s required username="%s" password="%s";
    ssl.truststore.type=PEM
    ssl.truststore.location=%s
    """
        .formatted(port, LOGIN, account, password, certificate);
  }

  void grant(Admin admin) throws Exception {
    Server.patiently("the broker")
        .ignoreExceptions()
        .until(() -> admin.describeCluster().clusterId().get() != null);
    admin.createAcls(acls).all().get();
    Server.patiently("the ACLs")
        .until(() -> admin.describeAcls(AclBindingFilter.ANY).values().get().size() == acls.size());
  }

  private void keytool(Object... arguments) {
    Command.of(Brokers.jdk("keytool"), "-keystore", keys, "-storepass", STORE_PASSWORD)
        .with(arguments)
        .output();
  }

  private static String constant(String word) {
    return word.replaceAll("(?<=[a-z])(?=[A-Z])", "_").toUpperCase(Locale.ROOT);
  }

  private static List<AclBinding> documentedAcls() throws IOException {
    List<AclBinding> acls = new ArrayList<>();
    for (Matcher row = ROW.matcher(Files.readString(Project.file("docs/cluster.md")));
        row.find(); ) {
      for (String name : row.group(3).replace("`", "").split(", ", -1)) {
        var resource =
            new ResourcePattern(
                ResourceType.valueOf(constant(row.group(2))),
                name.replace("*", ""),
                name.endsWith("*") ? PatternType.PREFIXED : PatternType.LITERAL);
        for (String operation : row.group(4).split(", ", -1)) {
          var entry =
              new AccessControlEntry(
                  "User:" + row.group(1),
                  "*",
                  AclOperation.valueOf(constant(operation)),
                  AclPermissionType.ALLOW);
          acls.add(new AclBinding(resource, entry));
        }
      }
    }
    return acls;
  }
}
