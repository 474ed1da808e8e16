/** Serves a store to stock HBase clients. */
@NullMarked
package io.stele.server;

import org.jspecify.annotations.NullMarked;
