package io.stele.compat.phoenix.suite;

/**
 * How one run of a test ended, or the set-up of a class.
 *
 * @param detail the method that passed, which several classes may inherit; the failure; or the
 *     exclusion
 */
record Verdict(Kind kind, long millis, String name, String detail) {
  enum Kind {
    PASSED,
    FAILED,
    /** The test's own assumption did not hold. */
    SKIPPED,
    EXCLUDED
  }

  static Verdict parse(String line) {
    String[] fields = line.split("\t", 4);
    return new Verdict(Kind.valueOf(fields[0]), Long.parseLong(fields[1]), fields[2], fields[3]);
  }

  String line() {
    return "%s\t%d\t%s\t%s"
        .formatted(kind, millis, name.replaceAll("\\s+", " "), detail.replaceAll("\\s+", " "));
  }

  /** Returns the name without parameters. */
  String method() {
    return name.replaceFirst("\\[.*", "");
  }
}
