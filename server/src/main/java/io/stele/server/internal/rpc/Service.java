package io.stele.server.internal.rpc;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.HBaseIOException;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos;
import org.apache.hbase.thirdparty.com.google.protobuf.Message;
import org.apache.hbase.thirdparty.com.google.protobuf.Parser;

/** The methods of one of HBase's RPC services. */
public final class Service {
  /** Answers one method. */
  @FunctionalInterface
  public interface Handler<Q> {
    Message answer(Call call, Q request) throws IOException;
  }

  /** Whether a request is so short that it may run on the network's thread. */
  record Method<Q>(String name, Parser<Q> parser, Handler<Q> handler, Predicate<Q> quick) {}

  private final String name;
  private final boolean retried;
  private final Map<String, Method<?>> methods = new HashMap<>();

  /**
   * Starts a service. Unless its calls may be {@code retried}, a plain {@link IOException} tells
   * the client not to.
   */
  public Service(String name, boolean retried) {
    this.name = name;
    this.retried = retried;
  }

  public String name() {
    return name;
  }

  public <Q> void on(String method, Parser<Q> parser, Handler<Q> handler) {
    on(method, parser, handler, request -> false);
  }

  /**
   * Adds a method that runs on the network's thread for requests that are quick, and never wait for
   * a lock.
   */
  public <Q> void on(String method, Parser<Q> parser, Handler<Q> handler, Predicate<Q> quick) {
    methods.put(
        method, new Method<>(method, parser, retried ? handler : withoutRetries(handler), quick));
  }

  private static <Q> Handler<Q> withoutRetries(Handler<Q> handler) {
    return (call, request) -> {
      try {
        return handler.answer(call, request);
      } catch (IOException e) {
        throw e.getClass() == IOException.class || e.getClass() == HBaseIOException.class
            ? new DoNotRetryIOException(e.getMessage(), e)
            : e;
      }
    };
  }

  /** Adds methods whose request says nothing that matters. */
  public void on(List<String> names, Handler<Message> handler) {
    names.forEach(method -> on(method, HBaseProtos.EmptyMsg.parser(), handler::answer));
  }

  Method<?> method(String method) throws IOException {
    Method<?> found = methods.get(method);
    if (found == null) {
      throw new DoNotRetryIOException(
          "Stele does not serve "
              + name
              + "."
              + method.substring(0, Math.min(100, method.length())));
    }
    return found;
  }
}
