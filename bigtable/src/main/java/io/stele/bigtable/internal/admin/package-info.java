/** Bigtable's table admin API. */
@NullMarked
package io.stele.bigtable.internal.admin;

import org.jspecify.annotations.NullMarked;
