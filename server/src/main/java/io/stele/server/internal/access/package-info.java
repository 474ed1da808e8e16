/** Who may do what: roles and authorized views. */
@NullMarked
package io.stele.server.internal.access;

import org.jspecify.annotations.NullMarked;
