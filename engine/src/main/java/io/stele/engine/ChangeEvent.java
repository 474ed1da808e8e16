package io.stele.engine;

/** What a {@link ChangeReader} yields. */
public sealed interface ChangeEvent permits Change, Heartbeat {
  /** Returns a token from which a reader goes on with what follows this event. */
  String token();
}
