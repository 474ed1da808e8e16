package io.stele.engine;

/**
 * Chooses between the short form of a durability test and the long one, which {@code -Dstele.long}
 * asks for.
 */
final class Endurance {
  static final String TAG = "durability";
  static final boolean LONG = Boolean.getBoolean("stele.long");
  static final long SEED = Long.getLong("stele.seed", 1);

  private Endurance() {}

  static int count(int inShortRun, int inLongRun) {
    return LONG ? inLongRun : inShortRun;
  }
}
