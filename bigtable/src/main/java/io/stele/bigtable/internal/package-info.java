/** Bigtable's gRPC port. */
@NullMarked
package io.stele.bigtable.internal;

import org.jspecify.annotations.NullMarked;
