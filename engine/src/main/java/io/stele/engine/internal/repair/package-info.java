/** Finds damage in a store, and sets it aside. */
@NullMarked
package io.stele.engine.internal.repair;

import org.jspecify.annotations.NullMarked;
