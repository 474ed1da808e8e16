package io.stele.gateways;

import static org.apache.hadoop.hbase.util.Bytes.toBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.stele.server.ServerOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Rows, through curl. */
class RestRowsTest extends GatewayCase {
  @BeforeEach
  void table() throws Exception {
    start(new ServerOptions());
    send("PUT", "/t/schema", JSON, "{'ColumnSchema':[{'name':'f','VERSIONS':5},{'name':'g'}]}")
        .is(201);
    send(
            "PUT",
            "/t/any",
            JSON,
            """
        {'Row':[{'key':'~r~','Cell':[{'column':'~f:a~','timestamp':10,'$':'~old~'},
                                     {'column':'~f:a~','timestamp':20,'$':'~new~'},
                                     {'column':'~g:b~','timestamp':10,'$':'~B~'}]},
                {'key':'~s~','Cell':[{'column':'~f:a~','timestamp':10,'$':'~S~'}]}]}
        """)
        .is(200);
  }

  @Test
  void aLongValueKeepsItsEscapesAndLineBreaks() throws Exception {
    String value = "?>?~".repeat(60_001);
    String base64 = Base64.getMimeEncoder().encodeToString(Bytes.toBytes(value));
    String escaped = base64.replace("\r\n", "\\r\\n").replace("/", "\\/").replace("+", "\\u002b");
    String json =
        "{'Row':[{'key':'~j~','Cell':[{'$':'%s','column':'~f:a~'},{'$':'%1$s','column':'~f:b~'}]}]}";
    String xml = "<CellSet><Row key='~x~'><Cell column='~f:a~'>%s</Cell></Row></CellSet>";
    send("PUT", "/t/any", JSON, json.formatted(escaped)).is(200);
    send("PUT", "/t/any", XML, xml.formatted(base64)).is(200);
    for (String cell : List.of("j/f:a", "j/f:b", "x/f:a")) {
      assertThat(get("/t/" + cell, BYTES).is(200)).isEqualTo(value);
    }
    // The padding ends a piece.
    String padded = "A".repeat((64 << 10) - 1) + "=AAAA";
    assertThat(send("PUT", "/t/any", JSON, json.formatted(padded)).is(400)).contains("Base64");
  }

  @Test
  void aCellComesAsJsonAsXmlOrAsItIs() throws Exception {
    assertThat(get("/t/r/f:a").is(200))
        .isEqualTo(
            expand(
                "{'Row':[{'key':'~r~','Cell':[{'column':'~f:a~','timestamp':20,'$':'~new~'}]}]}"));
    assertThat(get("/t/r/f:a", XML).is(200))
        .isEqualTo(
            expand(
                "<?xml version='1.0' encoding='UTF-8' standalone='yes'?><CellSet><Row key='~r~'><Cell column='~f:a~' timestamp='20'>~new~</Cell></Row></CellSet>"));
    for (String accept : List.of(BYTES, "*/*")) {
      Answer raw = get("/t/r/f:a", accept);
      assertThat(List.of(raw.is(200), raw.header("X-Timestamp"), raw.header("Content-Type")))
          .containsExactly("new", "20", BYTES);
    }
    assertThat(get("/t/r", "*/*").header("Content-Type")).isEqualTo(XML);
    assertThat(get("/t/r", "text/xml;q=0.5, application/json, */*").header("Content-Type"))
        .isEqualTo(JSON);
    assertThat(get("/t/r", BYTES).is(400)).contains("one column");
    assertThat(get("/t/r", "application/x-protobuf").is(406)).contains(JSON);
    assertThat(curl("HEAD", "/t/r/f:a", "-H", "Accept: " + BYTES).header("Content-Length"))
        .isEqualTo("3");
  }

  @Test
  void ofTypesThatAreLikedAlikeTheClientsFirstCounts() throws Exception {
    assertThat(get("/", "application/json, text/plain, */*").header("Content-Type"))
        .isEqualTo(JSON);
    assertThat(get("/t/r", "application/json, text/xml").header("Content-Type")).isEqualTo(JSON);
    assertThat(get("/t/r", "*/*, application/json").header("Content-Type")).isEqualTo(JSON);
    assertThat(get("/t/r/f:a", "text/xml, " + BYTES).header("Content-Type")).isEqualTo(XML);
    assertThat(get("/t/r", "*/*, text/xml;q=0").header("Content-Type"))
        .isEqualTo("application/xml");
  }

  @Test
  void columnsMayEndWithACommaOrASlash() throws Exception {
    assertThat(get("/t/r/f:a,").cells()).containsExactly("r/f:a=new");
    assertThat(get("/t/multiget?row=r/f:a/").cells()).containsExactly("r/f:a=new");
    curl("DELETE", "/t/r/,").is(400);
    assertThat(get("/t/r").cells()).hasSize(2);
  }

  @Test
  void aWriteIsRefusedIfAHeaderWouldBeIgnored() throws Exception {
    String cells = expand("{'Row':[{'Cell':[{'column':'~f:a~','$':'~1~'}]}]}");
    for (String header : List.of("X-Row: s", "X-Column: g:b", "X-Timestamp: 10")) {
      assertThat(curl("DELETE", "/t/r", "-H", header).is(400)).contains("raw bytes");
      curl("PUT", "/t/r", "-H", header, "-H", "Content-Type: " + JSON, "-d", cells).is(400);
    }
    assertThat(get("/t/r").cells()).containsExactly("r/f:a=new", "r/g:b=B");
  }

  @Test
  void aPartOrAPackedFormOfAValueIsNotStoredAsTheValue() throws Exception {
    for (String header :
        List.of(
            "Content-Range: bytes 2-2/3",
            "Transfer-Encoding: gzip, chunked",
            "Transfer-Encoding: gzip")) {
      assertThat(
              curl("PUT", "/t/r/f:a", "-H", header, "-H", "Content-Type: " + BYTES, "-d", "x")
                  .is(400))
          .contains(header.substring(0, header.indexOf(':')));
    }
    assertThat(get("/t/r/f:a").cells()).containsExactly("r/f:a=new");
  }

  @Test
  void anIncrementOrAnAppendTakesNoTimestamp() throws Exception {
    for (String check : List.of("increment", "append")) {
      String timed = "{'Row':[{'Cell':[{'timestamp':7,'$':'~5~'}]}]}";
      assertThat(send("PUT", "/t/r/f:n?check=" + check, JSON, timed).is(400)).contains("timestamp");
      send("PUT", "/t/r/f:n/7?check=" + check, JSON, "{'Row':[{'Cell':[{'$':'~5~'}]}]}").is(400);
    }
    get("/t/r/f:n").is(404);
  }

  @Test
  void aPathChoosesColumnsVersionsAndTimes() throws Exception {
    assertThat(get("/t/r").cells()).containsExactly("r/f:a=new", "r/g:b=B");
    assertThat(get("/t/r/g,f:x/").cells()).containsExactly("r/g:b=B");
    assertThat(get("/t/r/f?v=2").cells()).containsExactly("r/f:a=new", "r/f:a=old");
    assertThat(get("/t/r/f:a/20").cells()).containsExactly("r/f:a=old");
    assertThat(get("/t/r//20,21?v=9").cells()).containsExactly("r/f:a=new");
    for (String absent : List.of("/t/x", "/t/r/f:x", "/t/r/x:a", "/t/r/f:a/10", "/x/r", "/t")) {
      get(absent).is(404);
    }
    for (String wrong :
        List.of(
            "/t/r/f/soon",
            "/t/r?v=many",
            "/t/r?versions=2",
            "/t/%zz",
            "/t/r/f/1/2",
            "/t%20/r",
            "/t/r/f/2,1")) {
      get(wrong).is(400);
    }
    assertThat(curl("PATCH", "/t/r").header("Allow")).isEqualTo("DELETE, GET, HEAD, POST, PUT");
  }

  @Test
  void multigetLeavesOutWhatIsAbsent() throws Exception {
    assertThat(get("/t/multiget?row=s&row=x&row=r").rows()).containsExactly("s", "r");
    assertThat(get("/t/multiget/f:a?row=r&v=2").cells()).containsExactly("r/f:a=new", "r/f:a=old");
    assertThat(get("/t/multiget?row=r/g:b&row=s").cells()).containsExactly("r/g:b=B", "s/f:a=S");
    assertThat(get("/t/multiget?row=r&row=s&filter=ValueFilter(=,'binary:S')").rows())
        .containsExactly("s");
    assertThat(get("/t/multiget?" + "row=x&".repeat(2000) + "row=s").rows()).containsExactly("s");
    get("/t/multiget?row=x").is(404);
    get("/t/multiget").is(400);
  }

  @Test
  void writesComeAsXmlOrAsBytesToo() throws Exception {
    send(
            "POST",
            "/t/x/f:p,g:p/7",
            XML + "; charset=UTF-8",
            "\uFEFF<?xml version='1.0'?>\r\n<CellSet>\r\n <Row>\r\n  <Cell>\r\n   ~1~\r\n  </Cell><Cell/></Row></CellSet>\r\n")
        .is(200);
    send("PUT", "/t/x/f:r/7", BYTES, "raw").is(200);
    curl(
            "POST",
            "/t/other",
            "-H",
            "Content-Type: " + BYTES,
            "-H",
            "X-Row: x",
            "-H",
            "X-Column: f:s",
            "-H",
            "X-Timestamp: 7",
            "-d",
            "4")
        .is(200);
    assertThat(get("/t/x//7,8").cells())
        .containsExactly("x/f:p=1", "x/f:r=raw", "x/f:s=4", "x/g:p=");
    send("PUT", "/t/x/f", BYTES, "raw").is(400);
    send("PUT", "/t/x/x:a", BYTES, "raw").is(404);
    send("PUT", "/t/x/f:a", "application/x-protobuf", "").is(415);
    assertThat(curl("POST", "/t/x/f:a", "-d", "form").is(415)).contains(BYTES);
  }

  @Test
  void keysMayHaveAnyBytes() throws Exception {
    send("PUT", "/t/a%2Fb%2C%FF+%2B/f:%00", BYTES, "1").is(200);
    assertThat(get("/t/a*").cells()).containsExactly("a/b,\\xFF +/f:\\x00=1");
    String star = Base64.getUrlEncoder().withoutPadding().encodeToString(toBytes("r*"));
    send("PUT", "/t/" + star + expand("/~f:a~?e=b64"), BYTES, "2").is(200);
    assertThat(curl("GET", "/t/" + star, "-H", "Encoding: base64").cells())
        .containsExactly("r*/f:a=2");
    assertThat(get("/t/multiget?e=b64&row=" + star).rows()).containsExactly("r*");
    get("/t/" + star + "?e=hex").is(400);
  }

  @Test
  void aDeleteTakesVersionsColumnsOrARowButNeverGuesses() throws Exception {
    for (String vague : List.of("/t/r*/f", "/t/r%2A", "/t/r,s", "/t/r/f:a/15,30")) {
      curl("DELETE", vague).is(400);
    }
    curl("DELETE", "/t/r*").is(405);
    curl("DELETE", "/t/r/f:a/10").is(200);
    assertThat(get("/t/r?v=5").cells()).containsExactly("r/f:a=new", "r/g:b=B");
    curl("DELETE", "/t/r/f").is(200);
    assertThat(get("/t/r").cells()).containsExactly("r/g:b=B");
    curl("DELETE", "/t/r").is(200);
    assertThat(get("/t/*").rows()).containsExactly("s");
  }

  @Test
  void theLastCellIsTheCondition() throws Exception {
    String put = "{'Row':[{'Cell':[{'column':'~%s~','$':'~next~'},{'column':'~%s~','$':'~%s~'}]}]}";
    send("PUT", "/t/r?check=put", JSON, put.formatted("f:a", "f:a", "old")).is(304);
    send("PUT", "/t/r?check=put", JSON, put.formatted("f:a", "g:b", "B")).is(400);
    send("PUT", "/t/r?check=maybe", JSON, put.formatted("f:a", "f:a", "new")).is(400);
    send("PUT", "/t/r/f:a?check=put", BYTES, "unchecked").is(415);
    assertThat(get("/t/r/f").cells()).containsExactly("r/f:a=new");
    send("PUT", "/t/r/?check=put", JSON, put.formatted("f:a", "f:a", "new")).is(200);
    send("PUT", "/t/r?check=put", JSON, put.formatted("f:z", "f:z", "")).is(200);
    assertThat(get("/t/r/f").cells()).containsExactly("r/f:a=next", "r/f:z=next");

    send("PUT", "/t/r?check=delete", JSON, put.formatted("f:a", "g:b", "X")).is(304);
    send("PUT", "/t/r?check=delete", JSON, put.formatted("f:a", "g:b", "B")).is(200);
    assertThat(get("/t/r/f:a").cells()).containsExactly("r/f:a=new");
    send("PUT", "/t/r/f:a?check=delete", XML, "<CellSet><Row><Cell>~new~</Cell></Row></CellSet>")
        .is(200);
    assertThat(get("/t/r").cells()).containsExactly("r/f:z=next", "r/g:b=B");
  }

  @Test
  void incrementsAndAppendsCanReturnTheirCells() throws Exception {
    String five = "{'Row':[{'Cell':[{'$':'~5~'}]}]}";
    assertThat(send("PUT", "/t/r/f:n?check=increment", JSON, five).is(200)).isEmpty();
    assertThat(send("PUT", "/t/r/f:n?check=increment&rr=true", JSON, five).cells())
        .containsExactly("r/f:n=" + Bytes.toStringBinary(toBytes(10L)));
    assertThat(send("PUT", "/t/r/f:a?check=append&rr=true", JSON, five).cells())
        .containsExactly("r/f:a=new5");
    send("PUT", "/t/r/f:n?check=increment", JSON, five.replace("5", "five")).is(400);
  }

  @Test
  void bodiesMayBeGzippedOrChunked() throws Exception {
    String value = "value ".repeat(300_000) + "!";
    putGzipped("/t/z/f:a", toBytes(value)).is(200);
    assertThat(get("/t/z").cells()).containsExactly("z/f:a=" + value);
    Answer answer = curl("GET", "/t/z/f:a", "--compressed", "-H", "Accept: " + BYTES);
    assertThat(answer.header("Content-Encoding")).isEqualTo("gzip");
    assertThat(answer.is(200)).isEqualTo(value);
    curl(
            "PUT",
            "/t/z/f:a",
            "-H",
            "Content-Type: " + BYTES,
            "-H",
            "Content-Encoding: gzip",
            "-d",
            "plain")
        .is(400);
  }

  @Test
  void aWrongBodyIsRefusedWithItsCauseAndWritesNothing() throws Exception {
    String good = "{'key':'~x~','Cell':[{'column':'~f:a~','$':'~1~'}]}";
    Path secret = Files.writeString(directory.resolve("secret"), expand("~secret~"));
    Map<String, String> causes =
        Map.of(
            "{'Row':[" + good + ",{'key':'not base64!','Cell':[{'column':'~f:a~','$':''}]}]}",
            "Base64",
            "{'Row':[" + good + ",{'Cell':[{'column':'~f:a~'}]}]}",
            "'$'",
            "{'row':[" + good + "]}",
            "'row' is unknown",
            "{'Row':[" + good + "]} and more",
            "no JSON",
            "{'Row':[" + good,
            "no JSON",
            "{'Row':".repeat(5000),
            "nests at most",
            "<CellSet>" + "<Row>".repeat(5000),
            "nests at most",
            "<CellSet><Row>",
            "no XML",
            "<Scanner/>",
            "<CellSet>",
            "<!DOCTYPE CellSet [<!ENTITY e SYSTEM '"
                + secret.toUri()
                + "'>]><CellSet><Row><Cell column='~f:a~'>&e;</Cell></Row></CellSet>",
            "DOCTYPE");
    for (Map.Entry<String, String> wrong : causes.entrySet()) {
      assertThat(
              send("PUT", "/t/x", wrong.getKey().startsWith("<") ? XML : JSON, wrong.getKey())
                  .is(400))
          .contains(wrong.getValue());
    }
    get("/t/x").is(404);
  }

  @Test
  void aDtdIsNotFetched() throws Exception {
    try (ServerSocketChannel site = ServerSocketChannel.open()) {
      site.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
          .configureBlocking(false);
      String dtd = "http://127.0.0.1:" + site.socket().getLocalPort() + "/dtd";
      String xml =
          "<!DOCTYPE CellSet SYSTEM '"
              + dtd
              + "' [<!ENTITY % e SYSTEM '"
              + dtd
              + "'>%e;]><CellSet/>";
      assertThat(send("PUT", "/t/x", XML, xml).is(400)).contains("DOCTYPE");
      assertThat(site.accept()).isNull();
    }
  }
}
