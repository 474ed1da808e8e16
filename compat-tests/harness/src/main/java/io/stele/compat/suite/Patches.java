package io.stele.compat.suite;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import javassist.CannotCompileException;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.NotFoundException;

/**
 * The classes that go first on the class path, so that {@link Bounds} sees what a test reaches for.
 * No test is among them. The cluster is that of {@code stele-hbase-testing}, as users get it.
 */
public final class Patches {
  private static final String HBASE = "org.apache.hadoop.hbase.";

  private Patches() {}

  public static void write(Path directory)
      throws IOException, CannotCompileException, NotFoundException {
    ClassPool pool = new ClassPool(true);
    pool.importPackage(Patches.class.getPackageName());

    // HBase and Phoenix each run a test class under their own security manager.
    for (String project : List.of(HBASE, "org.apache.phoenix.")) {
      CtClass guard = pool.getOrNull(project + "TestSecurityManager");
      if (guard != null) {
        guard
            .getMethod("checkConnect", "(Ljava/lang/String;I)V")
            .setBody("Bounds.connect($1, $2);");
        guard.getDeclaredMethod("checkListen").setBody("Bounds.listen($1);");
        guard.writeFile(directory.toString());
      }
    }

    CtClass server = pool.get("io.stele.server.SteleServer");
    server.getDeclaredMethod("start").insertAfter("Bounds.serve($_.port());");
    server.writeFile(directory.toString());

    CtClass standIn = pool.get("io.stele.testing.StandIn");
    standIn.getDeclaredMethod("refusal").insertAfter("Bounds.breach($_.getMessage());");
    standIn.writeFile(directory.toString());

    // The snapshot tests tidy up with this, and Stele has no archive.
    CtClass snapshots = pool.get(HBASE + "snapshot.SnapshotTestingUtils");
    snapshots.getDeclaredMethod("deleteArchiveDirectory").setBody("{}");
    snapshots.writeFile(directory.toString());
  }
}
