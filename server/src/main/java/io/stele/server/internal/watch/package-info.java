/** Health, metrics and the status page. */
@NullMarked
package io.stele.server.internal.watch;

import org.jspecify.annotations.NullMarked;
