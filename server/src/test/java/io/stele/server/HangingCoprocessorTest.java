package io.stele.server;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.RegionTooBusyException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncTable;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessorEnvironment;
import org.apache.hadoop.hbase.regionserver.InternalScanner;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A coprocessor that hangs harms no other table of a server. */
class HangingCoprocessorTest extends CoprocessorCase {
  private static final int THREADS = 8;
  private static final TableName OTHER = TableName.valueOf("other");
  private static final Semaphore HANGING = new Semaphore(0);
  private static volatile CompletableFuture<Boolean> released = new CompletableFuture<>();

  public static class Hangs extends Observer {
    @Override
    public void preGetOp(
        ObserverContext<RegionCoprocessorEnvironment> context, Get get, List<Cell> cells) {
      hang();
    }

    @Override
    public void preScannerClose(
        ObserverContext<RegionCoprocessorEnvironment> context, InternalScanner scanner) {
      hang();
    }

    private static void hang() {
      HANGING.release();
      released.join();
    }
  }

  @BeforeEach
  void reset() {
    released = new CompletableFuture<>();
    HANGING.drainPermits();
    settings.setInt("hbase.regionserver.handler.count", THREADS);
  }

  @AfterEach
  void release() {
    released.complete(true);
  }

  private static void awaitHanging(int calls) throws InterruptedException {
    assertThat(HANGING.tryAcquire(calls, 1, TimeUnit.MINUTES)).isTrue();
  }

  @Test
  void itTakesNeitherTheNetworksThreadsNorAllHandlers() throws Exception {
    Connection connection = open(Route.SERVED);
    connection.getAdmin().createTable(observedBy(Hangs.class));
    connection.getAdmin().createTable(table(OTHER).build());
    Get get = new Get(toBytes("r"));
    AsyncTable<?> async =
        closedLater(ConnectionFactory.createAsyncConnection(client()).get()).getTable(T);
    List<CompletableFuture<Result>> hung = new ArrayList<>();
    while (hung.size() < THREADS) {
      hung.add(async.get(get));
    }
    awaitHanging(THREADS);

    // Each of these needs a handler. After them, all the others are known to be stuck.
    connection.getTable(OTHER).put(put("r"));
    Configuration once = client();
    once.setInt("hbase.client.retries.number", 0);
    Table impatient = connect(once).getTable(T);
    assertThatThrownBy(
            () -> {
              while (true) {
                impatient.put(put("r"));
              }
            })
        .hasStackTraceContaining(RegionTooBusyException.class.getName());
    assertThat(rows(connection.getTable(OTHER), new Scan())).containsExactly("r");

    release();
    hung.forEach(CompletableFuture::join);
    impatient.put(put("r"));
  }

  @Test
  void norItsTimerNorItsClose() throws Exception {
    settings.setInt("hbase.client.scanner.timeout.period", 500);
    settings.setInt("hbase.regionserver.close.wait.time.ms", 100);
    Connection connection = open(Route.SERVED);
    for (TableName name : List.of(T, OTHER)) {
      connection.getAdmin().createTable(table(name).setCoprocessor(Hangs.class.getName()).build());
      Table table = connection.getTable(name);
      table.put(List.of(put("a"), put("b"), put("c")));
      assertThat(table.getScanner(new Scan().setCaching(1)).next()).isNotNull();
      // The second scanner expires only if the first has left the timer alone.
      awaitHanging(1);
    }
    server.close();
    assertThat(released).isNotDone();
  }
}
