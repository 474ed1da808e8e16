/** Authenticated encryption, and the keys that it uses. */
@NullMarked
package io.stele.engine.internal.crypto;

import org.jspecify.annotations.NullMarked;
