package io.stele.command.internal;

import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;

/**
 * Prefers the classes in its own jars. JRuby and gRPC bring other versions of libraries that HBase
 * uses, such as joni and protobuf; neither side may see the other's.
 */
final class OwnFirstLoader extends URLClassLoader {
  /**
   * The exception. jffi takes its native half from the system loader whoever asks, so its Java half
   * must come from there too. Otherwise JRuby cannot tell a terminal from a pipe.
   */
  private static final String SHARED = "com.kenai.jffi.";

  static {
    registerAsParallelCapable();
  }

  OwnFirstLoader(List<Path> jars) throws MalformedURLException {
    super(new URL[0], ClassLoader.getSystemClassLoader());
    for (Path jar : jars) {
      addURL(jar.toUri().toURL());
    }
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      boolean bundled =
          !name.startsWith(SHARED) && findResource(name.replace('.', '/') + ".class") != null;
      return bundled ? findClass(name) : super.loadClass(name, resolve);
    }
  }
}
