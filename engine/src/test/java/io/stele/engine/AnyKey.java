package io.stele.engine;

import static io.stele.engine.Stores.bytes;

import java.util.Arrays;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;

/** The provider that tests find by default. It makes a key from each name. */
public final class AnyKey implements KeyProvider {
  @Override
  public SecretKey key(String name) {
    return new SecretKeySpec(Arrays.copyOf(bytes(name), 32), "AES");
  }
}
