/** HBase's RPC services, over the adapter. */
@NullMarked
package io.stele.server.internal.hbase;

import org.jspecify.annotations.NullMarked;
