/** Keeps a copy of a table in another store or an HBase cluster, through the stock HBase client. */
@NullMarked
package io.stele.command.internal.mirror;

import org.jspecify.annotations.NullMarked;
