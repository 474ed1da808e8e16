/** How HBase's descriptors state policies, on Stele and on a cluster alike. */
@NullMarked
package io.stele.coprocessors.internal;

import org.jspecify.annotations.NullMarked;
