package io.stele.compat.phoenix.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The statements and answers in {@code shop.sql}. */
final class ShopScript {
  private ShopScript() {}

  /** Returns the settings that lead to the data, and Phoenix's own for client and server. */
  static Map<String, String> site(Map<String, String> address) {
    Map<String, String> site = new HashMap<>(address);

    site.put("phoenix.max.lookback.age.seconds", "3600");
    site.put("phoenix.index.population.wait.time", "0");
    site.put("phoenix.schema.change.delay", "0");
    return site;
  }

  /** Runs some parts of the script, and asserts that each statement has its answer. */
  static void check(Application application, String... parts)
      throws IOException, InterruptedException {
    for (String part : parts) {
      List<String> expected = lines(part);
      List<String> statements =
          expected.stream().filter(line -> !line.startsWith(SqlProgram.ANSWER)).toList();
      List<String> answers = application.ask(statements);
      List<String> actual = new ArrayList<>();
      for (int i = 0; i < statements.size(); i++) {
        actual.add(statements.get(i));
        actual.add(SqlProgram.ANSWER + answers.get(i));
      }
      assertThat(actual).as("part " + part).isNotEmpty().containsExactlyElementsOf(expected);
    }
  }

  private static List<String> lines(String part) throws IOException {
    try (InputStream script = ShopScript.class.getResourceAsStream("shop.sql")) {
      return new String(script.readAllBytes(), UTF_8)
          .lines()
          .dropWhile(line -> !line.equals("[" + part + "]"))
          .skip(1)
          .takeWhile(line -> !line.isEmpty())
          .toList();
    }
  }
}
