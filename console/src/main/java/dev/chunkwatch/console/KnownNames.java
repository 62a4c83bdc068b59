package dev.chunkwatch.console;

import com.fasterxml.jackson.databind.JsonNode;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** Refuses what the API would otherwise ignore, so that a misspelt filter does not match all. */
final class KnownNames {
  private static final Pattern BAD_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");

  private KnownNames() {}

  static void requireParameters(Context request, List<String> known) {
    // The server drops a parameter that it cannot decode.
    if (BAD_ESCAPE.matcher(Objects.requireNonNullElse(request.queryString(), "")).find()) {
      throw new BadRequestResponse("a % in the query must start an escape; write %25 for itself");
    }
    for (Map.Entry<String, List<String>> given : request.queryParamMap().entrySet()) {
      String name = given.getKey();
      // A stray ampersand gives an empty name.
      if (!name.isEmpty() && !name.equals("token")) {
        require("parameter", name, known);
        if (given.getValue().size() > 1) {
          throw new BadRequestResponse("the parameter " + name + " is given more than once");
        }
      }
    }
  }

  static void requireFields(JsonNode body, List<String> known) {
    body.properties().forEach(field -> require("field", field.getKey(), known));
  }

  private static void require(String what, String name, List<String> known) {
    if (!known.contains(name)) {
      throw new BadRequestResponse(
          "the %s '%s' is unknown; this route takes %s"
              .formatted(what, name, known.isEmpty() ? "none" : String.join(", ", known)));
    }
  }
}
