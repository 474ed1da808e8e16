package io.stele.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RPCProtos.ConnectionHeader;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RPCProtos.RequestHeader;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RPCProtos.ResponseHeader;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.protobuf.Message;
import org.apache.hbase.thirdparty.com.google.protobuf.Parser;

/** A client that sends just what a test tells it to, which HBase's own would not. */
final class Wire implements Closeable {
  final Socket socket;
  private final DataInputStream in;
  private int nextId;

  /** An answer's header, and what follows it. */
  record Answer(ResponseHeader header, InputStream rest) {
    String failure() {
      return header.getException().getStackTrace();
    }

    <M> M as(Parser<M> parser) throws IOException {
      assertThat(failure()).isEmpty();
      return parser.parseDelimitedFrom(rest);
    }
  }

  Wire(SteleServer server, byte[] first) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
    socket.setSoTimeout(60_000);
    socket.setTcpNoDelay(true);
    in = new DataInputStream(socket.getInputStream());
    socket.getOutputStream().write(first);
  }

  Wire(SteleServer server) throws IOException {
    this(server, greeting(ConnectionHeader.newBuilder().setServiceName("ClientService").build()));
  }

  static byte[] greeting(ConnectionHeader header) {
    return Bytes.add(
        Bytes.toBytes("HBas\0P"), Bytes.toBytes(header.getSerializedSize()), header.toByteArray());
  }

  static byte[] frame(int id, String method, Message request, byte[] cells) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    RequestHeader.newBuilder()
        .setCallId(id)
        .setMethodName(method)
        .setRequestParam(true)
        .build()
        .writeDelimitedTo(out);
    request.writeDelimitedTo(out);
    return Bytes.add(Bytes.toBytes(out.size() + cells.length), out.toByteArray(), cells);
  }

  void send(String method, Message request) throws IOException {
    socket.getOutputStream().write(frame(nextId++, method, request, new byte[0]));
  }

  Answer receive() throws IOException {
    InputStream frame = new ByteArrayInputStream(in.readNBytes(in.readInt()));
    return new Answer(ResponseHeader.parseDelimitedFrom(frame), frame);
  }

  Answer call(String method, Message request) throws IOException {
    send(method, request);
    return receive();
  }

  boolean isClosedByServer() throws IOException {
    return in.read() < 0;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
