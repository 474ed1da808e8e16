/** HBase's wire protocol: connections, frames, cell blocks and the queue of calls. */
@NullMarked
package io.stele.server.internal.rpc;

import org.jspecify.annotations.NullMarked;
