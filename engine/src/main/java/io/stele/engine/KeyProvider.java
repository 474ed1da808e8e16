package io.stele.engine;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.UnrecoverableKeyException;
import java.util.ServiceLoader;
import javax.crypto.SecretKey;

/**
 * Gives the user's keys by name. A store asks when it opens, and again after each rotation in any
 * process, so a provider must find keys that were added after it was made.
 */
@FunctionalInterface
public interface KeyProvider {
  /** Returns an AES key, or throws an exception whose message says why it cannot. */
  SecretKey key(String name) throws IOException;

  /** Reads a PKCS #12 or JCEKS keystore, whose keys have the keystore's own password. */
  static KeyProvider keystore(Path file, char[] password) {
    char[] kept = password.clone();
    return name -> {
      try {
        if (KeyStore.getInstance(file.toFile(), kept).getKey(name, kept) instanceof SecretKey key) {
          return key;
        }
      } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
        String cause =
            e.getCause() instanceof UnrecoverableKeyException
                ? "its password is wrong"
                : e.getMessage();
        throw new IOException("the keystore " + file + " cannot be read: " + cause, e);
      }
      throw new IOException("the keystore " + file + " has no secret key of that name");
    };
  }

  /**
   * Returns the default: the keystore that the variables {@code STELE_KEYSTORE} and {@code
   * STELE_KEYSTORE_PASSWORD} give, or else the first provider that {@link ServiceLoader} finds.
   */
  static KeyProvider fromEnvironment() {
    return name -> {
      String file = requireNonNullElse(System.getenv("STELE_KEYSTORE"), "").strip();
      if (!file.isEmpty()) {
        return keystore(
                Path.of(file),
                requireNonNullElse(System.getenv("STELE_KEYSTORE_PASSWORD"), "").toCharArray())
            .key(name);
      }
      return ServiceLoader.load(KeyProvider.class, KeyProvider.class.getClassLoader())
          .findFirst()
          .orElseThrow(
              () ->
                  new IOException(
                      "no keystore is set. Set STELE_KEYSTORE and STELE_KEYSTORE_PASSWORD"))
          .key(name);
    };
  }
}
