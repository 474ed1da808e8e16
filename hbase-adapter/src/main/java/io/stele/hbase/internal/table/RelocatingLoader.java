package io.stele.hbase.internal.table;

import java.io.IOException;
import java.io.InputStream;
import org.apache.hadoop.hbase.ipc.CoprocessorRpcChannel;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/**
 * Loads the endpoints for a client that has moved protobuf to another package, as {@code
 * hbase-shaded-client} has. It does to their classes what that client's build did to HBase's, so
 * that one jar serves every client.
 */
public final class RelocatingLoader extends ClassLoader {
  private static final String PROTOBUF = "com.google.protobuf";
  private static final String ENDPOINTS = "io.stele.hbase.internal.endpoint.";
  private static final ClassLoader LOADER = choose();

  private final String protobuf;

  private RelocatingLoader(ClassLoader parent, String protobuf) {
    super("stele-endpoints", parent);
    this.protobuf = protobuf;
  }

  @SuppressWarnings("deprecation") // HBase 2 has no other channel type.
  private static ClassLoader choose() {
    String protobuf = CoprocessorRpcChannel.class.getInterfaces()[0].getPackageName();
    ClassLoader own = RelocatingLoader.class.getClassLoader();
    return protobuf.equals(PROTOBUF) ? own : new RelocatingLoader(own, protobuf);
  }

  /** Makes an object of one of the endpoints' classes. */
  public static <T> T create(String simpleName, Class<T> type) {
    try {
      return LOADER
          .loadClass(ENDPOINTS + simpleName)
          .asSubclass(type)
          .getConstructor()
          .newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot load Stele's endpoints for this client's protobuf", e);
    }
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (!name.startsWith(ENDPOINTS)) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    return loaded != null ? loaded : findClass(name);
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    try (InputStream in = getResourceAsStream(internal(name) + ".class")) {
      if (in == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] bytes = relocate(new ClassReader(in));
      return defineClass(name, bytes, 0, bytes.length, getClass().getProtectionDomain());
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  private byte[] relocate(ClassReader original) {
    ClassWriter relocated = new ClassWriter(0);
    Remapper names =
        new Remapper() {
          @Override
          public String map(String name) {
            return name.replace(internal(PROTOBUF), internal(protobuf));
          }
        };
    original.accept(new ClassRemapper(relocated, names), 0);
    return relocated.toByteArray();
  }

  private static String internal(String name) {
    return name.replace('.', '/');
  }
}
