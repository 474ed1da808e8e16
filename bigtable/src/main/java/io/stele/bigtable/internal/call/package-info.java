/** Calls on the server's threads, and the names and errors that all share. */
@NullMarked
package io.stele.bigtable.internal.call;

import org.jspecify.annotations.NullMarked;
