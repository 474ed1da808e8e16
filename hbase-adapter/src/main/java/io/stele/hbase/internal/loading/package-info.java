/**
 * Finds the classes of coprocessors, and decides whether Stele can run them. It runs none of their
 * code, and links without {@code hbase-server}.
 */
@NullMarked
package io.stele.hbase.internal.loading;

import org.jspecify.annotations.NullMarked;
