package io.stele.compat.suite;

import java.util.Locale;

/** How the tests of HBase or Phoenix reach Stele. */
public enum Route {
  EMBEDDED("io.stele.hbase.SteleConnection"),
  /** Through the stock client and a server. */
  SERVED("org.apache.hadoop.hbase.client.ConnectionImplementation");

  /** Tells the JVM of a test class its route. */
  public static final String PROPERTY = "suite.route";

  public final String connectionClass;

  Route(String connectionClass) {
    this.connectionClass = connectionClass;
  }

  /** Returns the route of the test class that this JVM runs. */
  public static Route current() {
    return valueOf(System.getProperty(PROPERTY));
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
