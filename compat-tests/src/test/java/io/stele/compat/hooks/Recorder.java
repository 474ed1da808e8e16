package io.stele.compat.hooks;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.HConstants.OperationStatusCode;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;
import org.apache.hadoop.hbase.coprocessor.RegionObserver;
import org.apache.hadoop.hbase.regionserver.MiniBatchOperationInProgress;
import org.apache.hadoop.hbase.regionserver.OperationStatus;
import org.apache.hadoop.hbase.regionserver.Region.Operation;
import org.apache.hadoop.hbase.security.AccessDeniedException;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;
import org.apache.hadoop.hbase.wal.WALEdit;

/**
 * An observer that writes down each hook with what it was shown. It may run in another JVM, so a
 * get of the row {@link #CONTROL} fetches its notes, and tells it how to behave next.
 */
public final class Recorder implements RegionCoprocessor, InvocationHandler {
  static final byte[] CONTROL = toBytes("control");

  /** The get's attribute for a hook's name and what it shall do, such as {@code prePut bypass}. */
  static final String ORDER = "order";

  /** The attribute for the present case's column, after which the recorder names its own. */
  static final String COLUMN = "column";

  /** Those whose calls depend on how files are laid out, and on background work. */
  private static final String IGNORED =
      "postInstantiateDeleteTracker|postScannerFilterRow|.*(Open|Close)(?<!Scanner(Open|Close))|.*(Flush|Compact|StoreFile|Replay|WALRestore).*";

  private final List<String> notes = new CopyOnWriteArrayList<>();
  private volatile String order = "";
  private volatile byte[] column = {};

  private final RegionObserver observer =
      (RegionObserver)
          Proxy.newProxyInstance(
              Recorder.class.getClassLoader(), new Class<?>[] {RegionObserver.class}, this);

  @Override
  public Optional<RegionObserver> getRegionObserver() {
    return Optional.of(observer);
  }

  @Override
  @SuppressWarnings("unchecked") // The hook's signature says so.
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.getDeclaringClass() == Object.class) {
      return method.invoke(this, arguments);
    }
    String hook = method.getName();
    ObserverContext<?> context = (ObserverContext<?>) arguments[0];
    if (hook.equals("preGetOp") && Arrays.equals(((Get) arguments[1]).getRow(), CONTROL)) {
      ((List<Cell>) arguments[2]).add(cell(CONTROL, String.join("\n", notes)));
      notes.clear();
      order = Bytes.toString(((Get) arguments[1]).getAttribute(ORDER));
      column = ((Get) arguments[1]).getAttribute(COLUMN);
      context.bypass();
      return null;
    }
    // How many operations one read counts as is the scanner's own affair.
    if (!hook.matches(IGNORED)
        && !Arrays.asList(arguments).contains(Operation.SCAN)
        && !isEndOfRead(hook, arguments)) {
      notes.add(hook + Stream.of(arguments).skip(1).map(Shown::text).toList());
    }
    if (order.startsWith(hook + " ")) {
      String action = order.substring(hook.length() + 1);
      if (!action.equals("fail always")) {
        order = "";
      }
      return act(action, method, context, arguments);
    }
    return InvocationHandler.invokeDefault(proxy, method, arguments);
  }

  private static boolean isEndOfRead(String hook, Object[] arguments) {
    return hook.endsWith("RegionOperation") && arguments[1] == Operation.ANY;
  }

  @SuppressWarnings("unchecked") // The hooks' signatures say so.
  private Object act(String action, Method hook, ObserverContext<?> context, Object[] arguments)
      throws IOException {
    switch (action) {
      case "bypass" -> context.bypass();
      case "refuse" -> throw new AccessDeniedException("Refused");
      case "fail", "fail always" -> throw new IOException("Not now");
      case "null" -> {
        return null;
      }
      case "answer" -> {
        if (hook.getName().endsWith("GetOp")) {
          ((List<Cell>) arguments[2]).add(cell(((Get) arguments[1]).getRow(), "answer"));
        }
      }
      case "log" -> ((WALEdit) arguments[2]).add(cell(toBytes("r"), "logged"));
      case "add" ->
          ((MiniBatchOperationInProgress<Mutation>) arguments[1])
              .addOperationsFromCP(
                  0, new Mutation[] {new Put(toBytes("s")).add(cell(toBytes("s"), "added"))});
      case "replace" -> {
        return List.of(new Pair<Cell, Cell>(null, cell(toBytes("r"), "replaced")));
      }
      default ->
          ((MiniBatchOperationInProgress<Mutation>) arguments[1])
              .setOperationStatus(
                  0, new OperationStatus(OperationStatusCode.valueOf(action), "Told so"));
    }
    Class<?> type = hook.getReturnType();
    Result result = Result.create(List.of(cell(toBytes("r"), "answer")));
    if (type == CheckAndMutateResult.class) {
      return new CheckAndMutateResult(true, result);
    }
    return type == Result.class ? result : type == boolean.class ? Boolean.TRUE : null;
  }

  private Cell cell(byte[] row, String value) {
    return new KeyValue(
        row, toBytes("g"), Bytes.add(toBytes("hook of "), column), 7, toBytes(value));
  }
}
