/** What a protocol in another jar gets from the server. */
@NullMarked
package io.stele.server.internal.spi;

import org.jspecify.annotations.NullMarked;
