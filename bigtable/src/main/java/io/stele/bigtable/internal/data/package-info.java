/** Bigtable's data API. */
@NullMarked
package io.stele.bigtable.internal.data;

import org.jspecify.annotations.NullMarked;
