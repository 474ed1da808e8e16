package io.stele.command.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.commons.text.StringEscapeUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HConstants;

/** The contents of an {@code hbase-site.xml}. */
final class SiteFile {
  static final String NAME = "hbase-site.xml";

  private final Map<String, String> settings = new LinkedHashMap<>();

  /** Returns the settings that turn HBase's clients to a store. */
  static SiteFile forStore(Path directory) throws IOException {
    String path = directory.toString();
    // Hadoop expands variables in a value, and has no way to quote one.
    if (path.contains("${") || path.chars().anyMatch(Character::isISOControl)) {
      throw new IOException(
          "HBase's configuration cannot hold a path with '${' or a control character. Choose"
              + " another directory than "
              + StringEscapeUtils.escapeJava(path));
    }
    return new SiteFile()
        .set("hbase.client.connection.impl", "io.stele.hbase.SteleConnection")
        .set("stele.dir", path)
        .set(HConstants.HBASE_CLIENT_INSTANCE_ID, "${stele.dir}")
        .set("hbase.client.async.connection.impl", "io.stele.hbase.SteleAsyncConnection")
        .set("hbase.client.registry.impl", "io.stele.hbase.SteleRegistry");
  }

  SiteFile set(String key, Object value) {
    settings.put(key, value.toString());
    return this;
  }

  SiteFile setIfAbsent(String key, Object value) {
    settings.putIfAbsent(key, value.toString());
    return this;
  }

  void copyTo(Configuration configuration) {
    settings.forEach(configuration::set);
  }

  String toXml() {
    StringBuilder xml = new StringBuilder("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml.append("<configuration>\n");
    settings.forEach(
        (key, value) ->
            xml.append("  <property>\n    <name>")
                .append(StringEscapeUtils.escapeXml10(key))
                .append("</name>\n    <value>")
                .append(StringEscapeUtils.escapeXml10(value))
                .append("</value>\n  </property>\n"));
    return xml.append("</configuration>\n").toString();
  }
}
