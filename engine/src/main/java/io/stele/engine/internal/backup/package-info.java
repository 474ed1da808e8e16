/** Backups of one table in one file. */
@NullMarked
package io.stele.engine.internal.backup;

import org.jspecify.annotations.NullMarked;
