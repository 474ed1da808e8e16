package io.stele.hbase.internal.host;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.hadoop.hbase.Coprocessor;
import org.apache.hadoop.hbase.CoprocessorEnvironment;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.coprocessor.ObserverContext;
import org.apache.hadoop.hbase.security.User;
import org.jspecify.annotations.Nullable;

/**
 * The observers of one kind, in the order of their priorities. An observer's {@link IOException}
 * ends the call as it is. Anything else that it throws fails that call alone: HBase would abort or
 * go on without the observer, and so behind its back.
 *
 * @param <O> the observers' interface
 * @param <E> their environments'
 */
public final class ObserverChain<O, E extends CoprocessorEnvironment<?>> {
  /** Calls one hook of one observer. */
  @FunctionalInterface
  public interface Hook<O, E extends CoprocessorEnvironment<?>> {
    void call(O observer, ObserverContext<E> context) throws IOException;
  }

  /** The same for a hook that hands a value on to the next observer. */
  @FunctionalInterface
  public interface ValueHook<O, E extends CoprocessorEnvironment<?>, V> {
    V call(O observer, ObserverContext<E> context, V value) throws IOException;
  }

  private record Link<O, E>(O observer, E environment) {}

  private static final class Context<E extends CoprocessorEnvironment<?>>
      implements ObserverContext<E> {
    private final E environment;
    private final boolean bypassable;
    private boolean bypassed;

    Context(E environment, boolean bypassable) {
      this.environment = environment;
      this.bypassable = bypassable;
    }

    @Override
    public E getEnvironment() {
      return environment;
    }

    @Override
    public void bypass() {
      if (!bypassable) {
        throw new UnsupportedOperationException("This hook cannot bypass its operation");
      }
      bypassed = true;
    }

    @Override
    public Optional<User> getCaller() {
      return HostedCall.user();
    }
  }

  /** Holds a value between two observers. */
  private static final class Passed<V> {
    V value;

    Passed(V value) {
      this.value = value;
    }
  }

  private final List<Link<O, E>> links;

  private ObserverChain(List<Link<O, E>> links) {
    this.links = links;
  }

  static <C extends Coprocessor, O, E extends CoprocessorEnvironment<C>> ObserverChain<O, E> of(
      List<? extends E> environments, Function<C, Optional<O>> observer) {
    return new ObserverChain<>(
        environments.stream()
            .flatMap(
                each ->
                    observer.apply(each.getInstance()).map(it -> new Link<O, E>(it, each)).stream())
            .toList());
  }

  /** Returns the observers that override one of some hooks. */
  ObserverChain<O, E> overriding(Class<O> kind, String... hooks) {
    return new ObserverChain<>(
        links.stream()
            .filter(
                link ->
                    List.of(link.observer.getClass().getMethods()).stream()
                        .anyMatch(
                            method ->
                                method.getDeclaringClass() != kind
                                    && List.of(hooks).contains(method.getName())))
            .toList());
  }

  boolean isEmpty() {
    return links.isEmpty();
  }

  public void run(Hook<O, E> hook) throws IOException {
    run(hook, false);
  }

  /** Runs a hook until an observer bypasses the operation, and returns whether one did. */
  boolean bypasses(Hook<O, E> hook) throws IOException {
    return run(hook, true);
  }

  /** Returns what the last observer makes of a value. */
  public <V> V pass(V first, ValueHook<O, E, V> hook) throws IOException {
    Passed<V> passed = new Passed<>(first);
    run((observer, context) -> passed.value = hook.call(observer, context, passed.value));
    return passed.value;
  }

  /** Returns the answer of the observer that bypasses the operation, or null if none does. */
  <V> @Nullable V answer(V first, ValueHook<O, E, V> hook) throws IOException {
    Passed<V> passed = new Passed<>(first);
    return bypasses(
            (observer, context) -> passed.value = hook.call(observer, context, passed.value))
        ? passed.value
        : null;
  }

  private boolean run(Hook<O, E> hook, boolean bypassable) throws IOException {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    try {
      for (Link<O, E> link : links) {
        HostEnvironment<?> running = (HostEnvironment<?>) link.environment;
        if (running.isRemoved()) {
          continue;
        }
        Context<E> context = new Context<>(link.environment, bypassable);
        thread.setContextClassLoader(link.environment.getClassLoader());
        try {
          hook.call(link.observer, context);
        } catch (RuntimeException | Error e) {
          throw running.failed(e);
        }
        if (context.bypassed) {
          return true;
        }
      }
      return false;
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  static IOException failure(String coprocessor, Throwable thrown) {
    return new DoNotRetryIOException("Coprocessor " + coprocessor + " threw " + thrown, thrown);
  }
}
