package io.stele.engine;

/**
 * Says that a reader has caught up.
 *
 * @param time every change that was committed before this time has been read, unless the clock is
 *     set back
 */
public record Heartbeat(long time, String token) implements ChangeEvent {}
