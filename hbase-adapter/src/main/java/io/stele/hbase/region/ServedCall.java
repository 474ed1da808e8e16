package io.stele.hbase.region;

import io.stele.engine.support.CallMemory.Work;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The client's call that a server's thread is answering. It tells the server when that thread runs
 * coprocessors, which may never give it back. The calls that those make are not the client's.
 */
public abstract class ServedCall {
  private static final ThreadLocal<@Nullable ServedCall> CURRENT = new ThreadLocal<>();

  private final @Nullable String user;

  protected ServedCall(@Nullable String user) {
    this.user = user;
  }

  /** Throws if the call may not go on to the coprocessors of a table, or of the master. */
  protected abstract void checkRoom(String owner) throws IOException;

  protected abstract void enteredCoprocessors();

  protected abstract void leftCoprocessors();

  /** Runs the call. */
  public final <T> T during(Work<T> work) throws IOException {
    return with(this, work);
  }

  /** Asks the server, if there is one, whether this call may use someone's coprocessors. */
  public static void admit(String owner) throws IOException {
    ServedCall call = CURRENT.get();
    if (call != null) {
      call.checkRoom(owner);
    }
  }

  /** Returns the name with which the client has logged in, if there is one and it has. */
  public static @Nullable String user() {
    ServedCall call = CURRENT.get();
    return call == null ? null : call.user;
  }

  static <T> T inCoprocessors(Work<T> work) throws IOException {
    ServedCall call = CURRENT.get();
    if (call == null) {
      return work.run();
    }
    call.enteredCoprocessors();
    try {
      return with(null, work);
    } finally {
      call.leftCoprocessors();
    }
  }

  private static <T> T with(@Nullable ServedCall call, Work<T> work) throws IOException {
    ServedCall before = CURRENT.get();
    CURRENT.set(call);
    try {
      return work.run();
    } finally {
      CURRENT.set(before);
    }
  }
}
