package io.stele.bigtable;

import com.google.cloud.bigtable.emulator.core.EmulatorController;

/** Google's emulator, which keeps all in memory, in a child process on a free loopback port. */
final class Emulator implements AutoCloseable {
  private final EmulatorController controller = EmulatorController.createBundled();

  Emulator() throws Exception {
    controller.start();
  }

  int port() {
    return controller.getPort();
  }

  @Override
  public void close() {
    controller.stop();
  }
}
