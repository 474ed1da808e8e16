package io.stele.compat.programs;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;

/**
 * Adds numbered entries until standard input ends, cancels some, and prints each number. It keeps
 * its count in the table, so it goes on where it was.
 */
public final class Ledger {
  public static final TableName TABLE = TableName.valueOf("ledger");
  public static final String ENTRY = "entry ";

  private static final byte[] F = toBytes("f");
  private static final byte[] TOTAL = toBytes("total");

  private Ledger() {}

  public static void main(String[] arguments)
      throws IOException, ExecutionException, InterruptedException {
    FutureTask<Long> input =
        new FutureTask<>(() -> System.in.transferTo(OutputStream.nullOutputStream()));
    new Thread(input).start();
    try (Connection connection = ConnectionFactory.createConnection(HBaseConfiguration.create());
        Table table = connection.getTable(TABLE)) {
      while (!input.isDone()) {
        long number = table.incrementColumnValue(TOTAL, TOTAL, TOTAL, 1);
        table.put(new Put(key(number)).addColumn(F, F, toBytes("" + number)));
        if (number % 5 == 0) {
          table.delete(new Delete(key(number - 3)));
        }
        System.out.println(number);
        // A steady pace, which leaves the processors to the tools under test.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
      }
    }
    input.get();
  }

  /** Returns the values of the entries that are left after so many were made. */
  public static List<String> standing(long entries) {
    return LongStream.rangeClosed(1, entries)
        .filter(number -> number % 5 != 2 || number + 3 > entries)
        .mapToObj(Long::toString)
        .toList();
  }

  private static byte[] key(long number) {
    return toBytes(ENTRY + "%09d".formatted(number));
  }
}
