/** Stele's policies on an Apache HBase cluster. */
@NullMarked
package io.stele.coprocessors.hbase;

import org.jspecify.annotations.NullMarked;
