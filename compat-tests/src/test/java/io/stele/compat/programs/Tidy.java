package io.stele.compat.programs;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.HBaseConfiguration;

/** Deletes its temporary files while the JVM exits, as Hadoop's local job runner may. */
public final class Tidy {
  private Tidy() {}

  public static void main(String[] arguments) throws IOException {
    Path directory =
        Files.createDirectories(Path.of(HBaseConfiguration.create().get("hadoop.tmp.dir")));
    List<File> files = new ArrayList<>();
    for (int i = 0; i < 3000; i++) {
      files.add(Files.createFile(directory.resolve("file" + i)).toFile());
    }
    Runtime.getRuntime().addShutdownHook(new Thread(() -> files.forEach(File::delete)));
    System.out.print(directory.getParent());
  }
}
