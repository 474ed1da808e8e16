package io.stele.gateways.internal.thrift;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stele.gateways.internal.call.GatewayConnection;
import io.stele.gateways.internal.call.Reply;
import io.stele.gateways.internal.call.RequestBuffer;
import io.stele.server.spi.Gateways;
import java.io.IOException;
import java.net.ProtocolException;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.io.netty.buffer.ByteBuf;
import org.apache.hbase.thirdparty.io.netty.buffer.Unpooled;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TMessage;
import org.apache.thrift.protocol.TMessageType;
import org.apache.thrift.protocol.TProtocolException;
import org.jspecify.annotations.Nullable;

/** Cuts a connection's bytes into Thrift messages, in whichever {@link WireFormat} each comes. */
public final class ThriftConnection extends GatewayConnection {
  private static final int TAIL_SHARE = 256;

  /** Whoever sends something else most likely speaks HTTP. */
  private static final String NOT_THRIFT =
      """
      HTTP/1.1 400 Bad Request\r
      Connection: close\r
      Content-Type: text/plain\r
      \r
      This port speaks Thrift's binary and compact protocols on a socket, without HTTP or SASL.\r
      """;

  /** Null between two messages, and until the format is known. */
  private @Nullable MessageMeter meter;

  public ThriftConnection(Gateways.Terms terms) {
    super(terms);
  }

  @Override
  protected boolean read(Object message) throws IOException {
    ByteBuf piece = (ByteBuf) message;
    if (!piece.isReadable()) {
      return true;
    }
    RequestBuffer bytes = buffer();
    // The header is read first, so that a refusal can name its call. At the limit, one more byte
    // has the request refused.
    int most =
        meter == null || meter.header() == null
            ? MessageMeter.MOST_HEADER_BYTES
            : terms().dispatcher().bounds().requestBytes();
    int room = Math.max(1, most - bytes.length());
    bytes.append(piece, Math.min(piece.readableBytes(), room));
    if (meter == null && bytes.length() >= WireFormat.TELLING_BYTES) {
      WireFormat format = WireFormat.of(bytes.array());
      if (format == null) {
        throw new ProtocolException("This is not Thrift");
      }
      meter = new MessageMeter(format, bytes);
    }
    MessageMeter current = meter;
    if (current != null) {
      long length = measure(current, bytes);
      if (length <= bytes.length()) {
        // What follows belongs to the next message.
        piece.readerIndex(piece.readerIndex() - (int) (bytes.length() - length));
        start(request(current, requireNonNull(current.header())));
        meter = null;
      } else if (current.header() != null && length > bytes.array().length) {
        // Without a frame, a few fields may follow a large value. They must not have it copied.
        long roomy = current.format().framed() ? length : length + length / TAIL_SHARE;
        bytes.expect(
            Math.max(length, Math.min(roomy, terms().dispatcher().bounds().requestBytes())));
      }
    }
    return !piece.isReadable();
  }

  /** Returns the message's length with its frame, or while it is arriving its least length. */
  private static long measure(MessageMeter meter, RequestBuffer bytes) throws IOException {
    boolean framed = meter.format().framed();
    long frame = framed ? Integer.BYTES + (long) Bytes.toInt(bytes.array()) : Long.MAX_VALUE;
    try {
      long length = meter.measure((int) Math.min(frame, bytes.length()));
      TMessage header = meter.header();
      if (header != null && header.type != TMessageType.CALL) {
        throw new TProtocolException("It is no call");
      }
      if (framed && (length > frame || (length < frame && length <= bytes.length()))) {
        throw new TProtocolException("It does not fit its frame");
      }
      return framed ? frame : length;
    } catch (TException e) {
      throw new DoNotRetryIOException("The request cannot be read. " + e.getMessage());
    }
  }

  private ThriftRequest request(MessageMeter measured, TMessage header) {
    return new ThriftRequest(measured.format(), header, buffer(), measured.objectBytes());
  }

  @Override
  protected Reply refusal(Throwable thrown, IOException told) {
    if (meter == null) {
      String text = thrown instanceof ProtocolException ? NOT_THRIFT : "";
      return Reply.of(Unpooled.copiedBuffer(text, US_ASCII), Reply.Then.CLOSE);
    }
    return request(meter, requireNonNullElse(meter.header(), new TMessage()))
        .failure(thrown, told, false);
  }
}
