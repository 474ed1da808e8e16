/** Change streams: their files, what compactions add to them, and their readers. */
@NullMarked
package io.stele.engine.internal.stream;

import org.jspecify.annotations.NullMarked;
