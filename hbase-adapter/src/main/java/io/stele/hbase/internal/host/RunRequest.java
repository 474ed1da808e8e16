package io.stele.hbase.internal.host;

import io.stele.engine.Compaction;
import io.stele.engine.TableHost;
import java.util.List;
import org.apache.hadoop.hbase.regionserver.compactions.CompactionRequest;

/** A compaction, as hooks see it. */
record RunRequest(HostedRegion region, TableHost.Job job, int priority, long time)
    implements CompactionRequest {
  @Override
  public List<RunFile> getFiles() {
    return RunFile.oldestFirst(region, job.family().name(), job.inputs());
  }

  @Override
  public long getSize() {
    return job.inputs().stream().mapToLong(TableHost.Run::storedBytes).sum();
  }

  /** To hooks this means that nothing lies outside the compaction, so that markers may go. */
  @Override
  public boolean isAllFiles() {
    return isMajor();
  }

  @Override
  public boolean isMajor() {
    return job.kind() == Compaction.Kind.MAJOR;
  }

  @Override
  public int getPriority() {
    return priority;
  }

  @Override
  public boolean isOffPeak() {
    return false;
  }

  @Override
  public long getSelectionTime() {
    return time;
  }
}
