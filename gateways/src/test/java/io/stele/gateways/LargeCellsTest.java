package io.stele.gateways;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stele.server.SmallServer;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TField;
import org.apache.thrift.protocol.TList;
import org.apache.thrift.protocol.TMessage;
import org.apache.thrift.protocol.TMessageType;
import org.apache.thrift.protocol.TProtocol;
import org.apache.thrift.protocol.TType;
import org.apache.thrift.transport.TIOStreamTransport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Clients of three ports put and get more than the server's heap holds, all at once. */
@Tag("slow")
class LargeCellsTest {
  private static final String BUSY = "CallQueueTooBigException";

  @Test
  @Timeout(600)
  void noMemoryRunsOutAndNoCellIsLost(@TempDir Path directory) throws Exception {
    Path store = SmallServer.withTable(directory.resolve("store"));
    try (SmallServer server = new SmallServer(store, "thrift", "rest");
        Connection hbase = server.connect()) {
      server.putAndGetLargeCells(
          List.of(
              SmallServer.client(hbase),
              new Thrift(server.thriftPort()),
              new Rest(server.restPort(), GatewayCase.BYTES),
              new Rest(server.restPort(), GatewayCase.JSON),
              new Rest(server.restPort(), GatewayCase.XML)));
    }
  }

  private record Thrift(int port) implements SmallServer.Client {
    @Override
    public boolean put(String row, byte[] value) throws Exception {
      try (Socket socket = GatewayCase.dial(OptionalInt.of(port))) {
        TProtocol wire = begin(socket, "mutateRow", row);
        wire.writeFieldBegin(new TField("", TType.LIST, (short) 3));
        wire.writeListBegin(new TList(TType.STRUCT, 1));
        write(wire, 2, "f:q".getBytes(UTF_8));
        write(wire, 3, value);
        wire.writeFieldStop();
        return isTaken(wire);
      }
    }

    @Override
    public byte[] get(String row) throws Exception {
      try (Socket socket = GatewayCase.dial(OptionalInt.of(port))) {
        TProtocol wire = begin(socket, "get", row);
        write(wire, 3, "f:q".getBytes(UTF_8));
        if (!isTaken(wire)) {
          return null;
        }
        assertThat(wire.readListBegin().size).isOne();
        wire.readFieldBegin();
        ByteBuffer found = wire.readBinary();
        byte[] value = new byte[found.remaining()];
        found.get(value);
        return value;
      }
    }

    private static TProtocol begin(Socket socket, String method, String row)
        throws IOException, TException {
      TProtocol wire =
          new TBinaryProtocol(
              new TIOStreamTransport(
                  new BufferedInputStream(socket.getInputStream()),
                  new BufferedOutputStream(socket.getOutputStream())));
      wire.writeMessageBegin(new TMessage(method, TMessageType.CALL, 1));
      write(wire, 1, SmallServer.TABLE.getBytes(UTF_8));
      write(wire, 2, row.getBytes(UTF_8));
      return wire;
    }

    private static void write(TProtocol wire, int field, byte[] bytes) throws TException {
      wire.writeFieldBegin(new TField("", TType.STRING, (short) field));
      wire.writeBinary(ByteBuffer.wrap(bytes));
    }

    /** Sends the call, and reads up to its result. */
    private static boolean isTaken(TProtocol wire) throws TException {
      wire.writeFieldStop();
      wire.getTransport().flush();
      assertThat(wire.readMessageBegin().type).isEqualTo(TMessageType.REPLY);
      if (wire.readFieldBegin().id == 0) {
        return true;
      }
      wire.readFieldBegin();
      assertThat(wire.readString()).contains(BUSY);
      return false;
    }
  }

  private record Rest(int port, String type) implements SmallServer.Client {
    @Override
    public boolean put(String row, byte[] value) throws IOException {
      byte[] body =
          type.equals(GatewayCase.BYTES)
              ? value
              : GatewayCase.expand(
                      type.equals(GatewayCase.XML)
                          ? "<CellSet><Row key='~"
                              + row
                              + "~'><Cell column='~f:q~'>%</Cell></Row></CellSet>"
                          : "{'Row':[{'key':'~" + row + "~','Cell':[{'column':'~f:q~','$':'%'}]}]}")
                  .replace("%", Base64.getEncoder().encodeToString(value))
                  .getBytes(UTF_8);
      HttpURLConnection http = open(row);
      http.setRequestMethod("PUT");
      http.setRequestProperty("Content-Type", type);
      http.setDoOutput(true);
      http.setFixedLengthStreamingMode(body.length);
      http.getOutputStream().write(body);
      return answer(http) != null;
    }

    @Override
    public byte[] get(String row) throws IOException {
      byte[] body = answer(open(row));
      if (body == null || type.equals(GatewayCase.BYTES)) {
        return body;
      }
      Matcher value = Pattern.compile("[A-Za-z0-9+/=]{100,}").matcher(new String(body, UTF_8));
      assertThat(value.find()).isTrue();
      return Base64.getDecoder().decode(value.group());
    }

    private HttpURLConnection open(String row) throws IOException {
      URI uri = URI.create("http://localhost:%d/%s/%s/f:q".formatted(port, SmallServer.TABLE, row));
      HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
      http.setRequestProperty("Accept", type);
      return http;
    }

    private static byte[] answer(HttpURLConnection http) throws IOException {
      try {
        return http.getResponseCode() == HttpURLConnection.HTTP_UNAVAILABLE
            ? null
            : http.getInputStream().readAllBytes();
      } finally {
        http.disconnect();
      }
    }
  }
}
