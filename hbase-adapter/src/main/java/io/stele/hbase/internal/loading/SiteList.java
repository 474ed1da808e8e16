package io.stele.hbase.internal.loading;

import io.stele.engine.Hosting;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.DoNotRetryIOException;

/** Reads a site's list of {@code class|priority|jar}, in which only the class is needed. */
public final class SiteList {
  /** One coprocessor of a list. */
  public record Entry(CoprocessorClass code, int priority) {}

  private SiteList() {}

  /** Returns the entries of one of some lists, by its key. */
  public static List<Entry> parse(Map<String, String> lists, String key) throws IOException {
    List<Entry> entries = new ArrayList<>();
    int next = Coprocessor.PRIORITY_SYSTEM;
    for (String entry : lists.getOrDefault(key, "").split(",", -1)) {
      String[] parts = (entry + "||").split("\\|", -1);
      String name = parts[0].strip();
      if (name.isEmpty() || entries.stream().anyMatch(known -> known.code.name().equals(name))) {
        continue;
      }
      try {
        entries.add(
            new Entry(
                new CoprocessorClass(name, parts[2].isBlank() ? null : parts[2].strip()),
                parts[1].isBlank() ? next++ : Integer.parseInt(parts[1].strip())));
      } catch (NumberFormatException e) {
        throw new DoNotRetryIOException(
            "In " + key + ", the priority of " + name + " is no number");
      }
    }
    return entries;
  }

  /** Returns the site's coprocessors for a table's regions. A class in both lists counts once. */
  public static List<Entry> ofRegions(Map<String, String> lists, boolean systemTable)
      throws IOException {
    List<Entry> entries = parse(lists, Hosting.REGION_CLASSES);
    if (!systemTable) {
      for (Entry entry : parse(lists, Hosting.USER_REGION_CLASSES)) {
        if (entries.stream().noneMatch(known -> known.code.name().equals(entry.code.name()))) {
          entries.add(entry);
        }
      }
    }
    return entries;
  }
}
