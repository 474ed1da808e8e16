/** What the runs of HBase's and of Phoenix's own tests share. */
@NullMarked
package io.stele.compat.suite;

import org.jspecify.annotations.NullMarked;
