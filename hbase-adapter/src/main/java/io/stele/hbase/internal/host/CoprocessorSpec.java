package io.stele.hbase.internal.host;

import io.stele.engine.Hosting;
import io.stele.hbase.internal.loading.CoprocessorClass;
import io.stele.hbase.internal.loading.SiteList;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.client.CoprocessorDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptor;

/**
 * A coprocessor that a table or the site asks for.
 *
 * @param inDescriptor whether the table does
 * @param properties what it adds to its configuration
 */
record CoprocessorSpec(
    CoprocessorClass code, int priority, boolean inDescriptor, Map<String, String> properties) {

  /** Returns a table's coprocessors by their priorities. Among equals, the site's come first. */
  static List<CoprocessorSpec> ofTable(TableDescriptor table, Map<String, String> site)
      throws IOException {
    return sorted(
        SiteList.ofRegions(site, table.getTableName().isSystemTable()),
        CoprocessorClass.hostedOf(table));
  }

  static List<CoprocessorSpec> ofMaster(String list) throws IOException {
    return sorted(
        SiteList.parse(Map.of(Hosting.MASTER_CLASSES, list), Hosting.MASTER_CLASSES), List.of());
  }

  private static List<CoprocessorSpec> sorted(
      List<SiteList.Entry> site, List<CoprocessorDescriptor> table) {
    return Stream.concat(
            site.stream()
                .map(entry -> new CoprocessorSpec(entry.code(), entry.priority(), false, Map.of())),
            table.stream()
                .map(
                    own ->
                        new CoprocessorSpec(
                            CoprocessorClass.of(own),
                            own.getPriority(),
                            true,
                            own.getProperties())))
        .sorted(Comparator.comparingInt(CoprocessorSpec::priority))
        .toList();
  }

  /** Returns whether this is a table's coprocessor that the site has named too. */
  boolean repeatsSite(List<CoprocessorSpec> all) {
    return inDescriptor
        && all.stream()
            .anyMatch(spec -> !spec.inDescriptor && spec.code.name().equals(code.name()));
  }

  Configuration configuration(Configuration site) {
    if (properties.isEmpty()) {
      return site;
    }
    Configuration own = new Configuration(site);
    properties.forEach(own::set);
    return own;
  }
}
