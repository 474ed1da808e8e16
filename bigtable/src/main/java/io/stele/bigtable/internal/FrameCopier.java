package io.stele.bigtable.internal;

import io.grpc.netty.shaded.io.netty.buffer.ByteBuf;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelHandlerContext;
import io.grpc.netty.shaded.io.netty.channel.ChannelInboundHandlerAdapter;
import io.grpc.netty.shaded.io.netty.channel.ServerChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2Exception;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2FrameListener;
import io.grpc.netty.shaded.io.netty.handler.codec.http2.Http2FrameListenerDecorator;

/**
 * Gives gRPC a copy of each frame of a request that is still arriving. gRPC keeps the frames until
 * the message is whole. As slices they would keep all that the connection has read with them, such
 * as the frames of refused requests, and so many times the bytes that are counted.
 */
final class FrameCopier extends Http2FrameListenerDecorator {
  private FrameCopier(Http2FrameListener grpc) {
    super(grpc);
  }

  /** Returns a channel to listen on, whose connections each get a copier. */
  static ServerChannel serverChannel() {
    ServerChannel channel = new NioServerSocketChannel();
    channel
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object accepted) {
                ((Channel) accepted).pipeline().addFirst(new Installer());
                context.fireChannelRead(accepted);
              }
            });
    return channel;
  }

  @Override
  public int onDataRead(
      ChannelHandlerContext context, int stream, ByteBuf data, int padding, boolean last)
      throws Http2Exception {
    ByteBuf own = last ? data.retain() : data.copy();
    try {
      return super.onDataRead(context, stream, own, padding, last);
    } finally {
      own.release();
    }
  }

  /** Waits for gRPC's handler, which joins a connection only after any TLS handshake. */
  private static final class Installer extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      Http2ConnectionHandler grpc = context.pipeline().get(Http2ConnectionHandler.class);
      if (grpc != null) {
        grpc.decoder().frameListener(new FrameCopier(grpc.decoder().frameListener()));
        context.pipeline().remove(this);
      }
      context.fireChannelRead(bytes);
    }
  }
}
