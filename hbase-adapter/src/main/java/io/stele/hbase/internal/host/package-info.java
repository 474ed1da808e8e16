/**
 * Runs applications' HBase coprocessors. It is the only part of the adapter's calls on rows that
 * needs {@code hbase-server}. {@link io.stele.hbase.internal.host.StoreHost} tells how its classes
 * fit together.
 */
@NullMarked
package io.stele.hbase.internal.host;

import org.jspecify.annotations.NullMarked;
