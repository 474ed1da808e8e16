/** Ports: binding, TLS, and the ZooKeeper for old clients. */
@NullMarked
package io.stele.server.internal.net;

import org.jspecify.annotations.NullMarked;
