package io.stele.engine.internal.maintenance;

import io.stele.engine.StoreException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Where background work has failed of late in this process, so that it waits before it retries. */
public final class RetryBackoff<K> {
  private static final long RETRY_MILLIS = 60_000;
  private static final int MOST_CHARACTERS = 500;

  private final Map<K, Long> failedAt = new ConcurrentHashMap<>();

  void postpone(K place, long now) {
    failedAt.put(place, now);
  }

  /** Notes a failure, and returns its message as the catalog stores it. */
  public String add(K place, long now, Throwable failure) {
    postpone(place, now);

    String message =
        failure instanceof StoreException
            ? String.valueOf(failure.getMessage())
            : failure.toString();
    return message.substring(0, Math.min(message.length(), MOST_CHARACTERS));
  }

  public boolean mayTry(K place, long now) {
    Long time = failedAt.isEmpty() ? null : failedAt.get(place);
    if (time != null && Math.abs(now - time) > RETRY_MILLIS) {
      // Places that are gone are never asked for, and go with the others.
      failedAt.values().removeIf(each -> Math.abs(now - each) > RETRY_MILLIS);
      return true;
    }
    return time == null;
  }
}
