package io.stele.engine.internal.store;

import io.stele.engine.ClosedException;
import io.stele.engine.internal.state.StoreHealth;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Whether one handle is still open. Others may keep its store open after it. */
final class OpenFlag {
  private final AtomicBoolean closed = new AtomicBoolean();
  private final StoreHealth health;
  private final @Nullable OpenFlag parent;

  OpenFlag(StoreHealth health) {
    this(health, null);
  }

  private OpenFlag(StoreHealth health, @Nullable OpenFlag parent) {
    this.health = health;
    this.parent = parent;
  }

  /** Returns the flag of a handle that closes with this one, if not before. */
  OpenFlag child() {
    return new OpenFlag(health, this);
  }

  /** Returns a part of the store, unless the handle is closed. */
  <T> T use(T part) throws ClosedException {
    if (closed.get()) {
      throw health.closedException();
    }
    return parent == null ? part : parent.use(part);
  }

  /** Returns whether the handle was open until now. */
  boolean close() {
    return closed.compareAndSet(false, true);
  }
}
