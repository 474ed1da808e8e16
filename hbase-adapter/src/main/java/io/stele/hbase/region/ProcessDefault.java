package io.stele.hbase.region;

import io.stele.hbase.internal.schema.Settings;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;

/**
 * Leads every configuration of this JVM that loads Hadoop's defaults to one store. Coprocessors
 * make such configurations for themselves, and count on a region server's site file.
 */
public final class ProcessDefault {
  private static final String RESOURCE = "io/stele/hbase/region/process-default.xml";

  /** The system property that the resource refers to. */
  private static final String DIRECTORY = "stele.internal.process.dir";

  private ProcessDefault() {}

  /** Takes the store of a server's configuration. It cannot be undone. */
  public static void install(Configuration server) throws IOException {
    String directory = Settings.directory(server).toFile().getCanonicalPath();
    // The server's own sessions keep their store, and are no coprocessor's.
    server.set("stele.dir", directory);
    server.set(HostShare.INNER_KEY, "");
    System.setProperty(DIRECTORY, directory);
    Configuration.addDefaultResource(RESOURCE);
  }
}
