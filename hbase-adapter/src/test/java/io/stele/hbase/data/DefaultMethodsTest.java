package io.stele.hbase.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.AsyncConnection;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** HBase's interfaces have defaults that throw, so the compiler cannot say what is missing. */
class DefaultMethodsTest extends TableCase {
  @Test
  @SuppressWarnings("deprecation") // Applications still call the older builders.
  @Tag("embedded") // Of Stele's own classes.
  void noMethodIsLeftAtAThrowingDefault() throws IOException {
    TableName name = table.getName();
    ExecutorService pool = Executors.newSingleThreadExecutor();
    try (AsyncConnection async = ConnectionFactory.createAsyncConnection(conf).join();
        BufferedMutator mutator = connection.getBufferedMutator(name);
        ResultScanner scanner = table.getScanner(new Scan())) {
      for (Object front :
          List.of(
              connection,
              table,
              table.checkAndMutate(R, F),
              scanner,
              mutator,
              connection.getTableBuilder(name, null),
              connection.getRegionLocator(name),
              async,
              async.getAdminBuilder(),
              async.getTable(name).checkAndMutate(R, F),
              async.getTable(name),
              async.getTable(name, pool),
              async.getTableBuilder(name),
              async.getRegionLocator(name),
              async.getBufferedMutator(name),
              async.getBufferedMutatorBuilder(name))) {
        assertThat(throwingDefaults(front.getClass())).as(front.getClass().getName()).isEmpty();
      }
    } finally {
      pool.shutdown();
    }
  }

  @Test
  void theCheckFindsThrowingDefaults() {
    assertThat(throwingDefaults(Table.class))
        .contains("mutateRow", "batch")
        .doesNotContain("existsAll");
    assertThat(throwingDefaults(BufferedMutator.class)).contains("getWriteBufferSize");
  }

  /** Runs each inherited default on a stand-in whose other methods do nothing. */
  private static List<String> throwingDefaults(Class<?> type) {
    List<String> throwing = new ArrayList<>();
    for (Method method : type.getMethods()) {
      if (method.isDefault()) {
        Class<?> owner = method.getDeclaringClass();
        Object standIn =
            Proxy.newProxyInstance(
                owner.getClassLoader(), new Class<?>[] {owner}, (self, called, arguments) -> null);
        Object[] zeros =
            Arrays.stream(method.getParameterTypes())
                .map(p -> Array.get(Array.newInstance(p, 1), 0))
                .toArray();
        Throwable thrown =
            catchThrowable(() -> InvocationHandler.invokeDefault(standIn, method, zeros));
        if (thrown instanceof UnsupportedOperationException) {
          throwing.add(method.getName());
        }
      }
    }
    return throwing;
  }
}
