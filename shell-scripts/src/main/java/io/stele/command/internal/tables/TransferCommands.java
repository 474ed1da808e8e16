package io.stele.command.internal.tables;

import io.stele.engine.support.StoreFiles;
import io.stele.transfer.HBaseImport;
import io.stele.transfer.SnapshotExport;
import io.stele.transfer.SnapshotExport.Consent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that read and write HBase's own files. */
public final class TransferCommands {
  private TransferCommands() {}

  /** The settings of the other side. */
  static final class SiteOptions {
    @Option(
        names = "--conf",
        paramLabel = "FILE",
        description =
            "An hbase-site.xml or core-site.xml, for file systems, keys and codecs. May be repeated.")
    private List<Path> files = new ArrayList<>();

    @Option(names = "-D", paramLabel = "KEY=VALUE", description = "One such setting.")
    private Map<String, String> settings = new HashMap<>();

    Configuration read() throws IOException {
      Configuration site = HBaseConfiguration.create();
      for (Path file : files) {
        if (!Files.isRegularFile(file)) {
          throw new IOException("There is no file " + file + " for --conf.");
        }
        site.addResource(file.toUri().toURL());
      }
      settings.forEach((key, value) -> site.set(key.strip(), value));
      return site;
    }
  }

  @Command(
      name = "importhbase",
      description =
          "Brings tables from a stopped HBase's directory, or from a snapshot of HBase's.",
      footer = {
        "  stele importhbase /var/lib/hbase",
        "  stele importhbase hdfs://namenode:8020/hbase users shop:orders",
        "  stele importhbase /data/exports --snapshot tonight --as users2"
      })
  public static final class ImportHBase extends ReportingCommand implements HBaseImport.Listener {
    @Parameters(
        index = "0",
        paramLabel = "ROOTDIR",
        description =
            "HBase's hbase.rootdir, or where a snapshot was exported to: a path or a URI.")
    private String root = "";

    @Parameters(index = "1..*", paramLabel = "TABLE", description = "Default: all but HBase's own.")
    private List<String> tables = new ArrayList<>();

    @Option(
        names = "--snapshot",
        paramLabel = "NAME",
        description = "Imports this snapshot's table.")
    private @Nullable String snapshot;

    @Option(
        names = "--as",
        paramLabel = "NEW_TABLE",
        description = "Gives the one table this name.")
    private @Nullable String newName;

    @Option(
        names = "--without",
        paramLabel = "KEY",
        description =
            "Leaves a setting out of the descriptors, such as coprocessor. May be repeated.")
    private List<String> without = new ArrayList<>();

    @Option(
        names = "--salvage",
        description = "Goes on without what is missing or damaged, and prints what that is.")
    private boolean salvage;

    @Option(
        names = "--stopped",
        description = "States that HBase is not running, where Stele cannot see that for itself.")
    private boolean stopped;

    @Mixin private final SiteOptions site = new SiteOptions();

    private boolean imported;

    @Override
    public Integer call() throws IOException {
      try {
        new HBaseImport(
                new HBaseImport.Request(root, tables, snapshot, newName, without, salvage, stopped),
                this)
            .run(site.read(), directory());
      } finally {
        progress("");
      }
      if (!imported) {
        note("HBase has no tables but its own.");
      }
      return ExitCode.OK;
    }

    @Override
    public void progress(String text) {
      StoreCommand.progress(text);
    }

    @Override
    public void note(String text) throws IOException {
      progress("");
      print(new CommandResult().line(text).field("note", text));
    }

    @Override
    public void arrived(HBaseImport.Arrival table) throws IOException {
      imported = true;
      progress("");
      print(
          new CommandResult()
              .line(
                  "Imported %s: %s in %s%s",
                  table.table(),
                  Display.count(table.cells(), "cell"),
                  Display.count(table.regions(), "region"),
                  table.enabled() ? "" : ", disabled as it was in HBase")
              .field("table", table.table())
              .field("cells", table.cells())
              .field("regions", table.regions())
              .field("enabled", table.enabled()));
    }
  }

  @Command(
      name = "exportsnapshot",
      description =
          "Writes a snapshot as HBase's files, which HBase can clone and its jobs can read.",
      footer = {
        "  stele exportsnapshot tonight /data/exports",
        "  stele exportsnapshot tonight hdfs://namenode:8020/hbase"
      })
  public static final class ExportSnapshot extends ReportingCommand {
    @Parameters(index = "0", paramLabel = "SNAPSHOT", description = "The snapshot's name.")
    private String snapshot = "";

    @Parameters(
        index = "1",
        paramLabel = "DESTINATION",
        description = "An hbase.rootdir or any other directory: a path or a URI.")
    private String destination = "";

    @Option(
        names = "--plaintext",
        description = "Agrees that the cells of an encrypted store are written unencrypted.")
    private boolean plaintext;

    @Option(
        names = "--inexact-history",
        description = "Agrees to columns whose earlier versions HBase would show otherwise.")
    private boolean inexactHistory;

    @Mixin private final SiteOptions site = new SiteOptions();

    @Override
    public Integer call() throws IOException {
      if (!StoreFiles.isStore(directory().toFile())) {
        throw new IOException("There is no store in " + directory() + ". Name one with --dir.");
      }
      Set<Consent> consent = EnumSet.noneOf(Consent.class);
      if (plaintext) {
        consent.add(Consent.PLAINTEXT);
      }
      if (inexactHistory) {
        consent.add(Consent.INEXACT_HISTORY);
      }
      SnapshotExport.Exported done;
      try {
        done =
            new SnapshotExport(site.read(), destination)
                .write(directory(), snapshot, consent, StoreCommand::progress);
      } finally {
        StoreCommand.progress("");
      }
      CommandResult report =
          new CommandResult()
              .line("Exported %s of %s to %s", snapshot.strip(), done.table(), done.root())
              .line(
                  "  %s in %s, %s",
                  Display.count(done.cells(), "cell"),
                  Display.count(done.regions(), "region"),
                  Display.count(done.bytes(), "byte"));
      done.notes().forEach(note -> report.line("  " + note));
      print(
          report
              .field("snapshot", snapshot.strip())
              .field("table", done.table())
              .field("cells", done.cells())
              .field("regions", done.regions())
              .field("bytes", done.bytes())
              .field("notes", done.notes()));
      return ExitCode.OK;
    }
  }
}
