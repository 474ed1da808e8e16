package io.stele.gateways.internal.rest;

import io.stele.gateways.internal.call.GatewayCall;
import io.stele.server.spi.FilterLimits;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.apache.hbase.thirdparty.com.google.gson.stream.JsonReader;
import org.apache.hbase.thirdparty.com.google.gson.stream.JsonToken;
import org.apache.hbase.thirdparty.com.google.gson.stream.MalformedJsonException;

/** Reads JSON and XML into {@link Model}s, and counts each against the call's memory. */
final class ModelParser {
  /** Room for the deepest filter, which takes a level for each of its own and a few around them. */
  private static final int MOST_DEPTH = FilterLimits.MOST_DEPTH + 10;

  /** With its share of the mutation that it becomes. */
  private static final int MODEL_BYTES = 450;

  private final GatewayCall call;

  ModelParser(GatewayCall call) {
    this.call = call;
  }

  Model json(Reader text) throws IOException {
    try {
      PiecewiseJson strings = new PiecewiseJson(text);
      JsonReader in = new JsonReader(strings);
      Model root = object(in, strings, 0);
      if (in.peek() != JsonToken.END_DOCUMENT) {
        throw new MalformedJsonException("More follows it");
      }
      return root;
    } catch (MalformedJsonException
        | EOFException
        | CharacterCodingException
        | IllegalStateException e) {
      throw new IllegalArgumentException(
          "This is no JSON object in UTF-8: "
              + String.valueOf(e.getMessage())
                  .replaceAll("Use JsonReader.* to accept |\\nSee http.*", ""),
          e);
    }
  }

  private Model object(JsonReader in, PiecewiseJson strings, int depth) throws IOException {
    checkDepth(depth);
    Model object = new Model();
    in.beginObject();
    while (in.hasNext()) {
      String name = String.join("", strings.pieces(in.nextName()));
      if (in.peek() == JsonToken.BEGIN_ARRAY) {
        in.beginArray();
        while (in.hasNext()) {
          add(object, name, value(in, strings, depth));
        }
        in.endArray();
      } else if (in.peek() == JsonToken.NULL) {
        in.nextNull();
      } else {
        add(object, name, value(in, strings, depth));
      }
    }
    in.endObject();
    return object;
  }

  private Model value(JsonReader in, PiecewiseJson strings, int depth) throws IOException {
    return switch (in.peek()) {
      case BEGIN_OBJECT -> object(in, strings, depth + 1);
      case BOOLEAN -> Model.of(Boolean.toString(in.nextBoolean()));
      case STRING -> Model.of(strings.pieces(in.nextString()));
      default -> Model.of(in.nextString());
    };
  }

  /** Reads a document whose root has a name. It reads no DTD, and so knows no entities. */
  Model xml(InputStream bytes, String root) throws IOException {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    try {
      XMLStreamReader in = factory.createXMLStreamReader(bytes);
      while (in.next() != XMLStreamConstants.START_ELEMENT) {
        if (in.getEventType() == XMLStreamConstants.DTD) {
          throw new IllegalArgumentException("A DOCTYPE is refused");
        }
      }
      if (!in.getLocalName().equals(root)) {
        throw new IllegalArgumentException(
            "Expected <%s>, and not <%s>".formatted(root, in.getLocalName()));
      }
      Model model = element(in, 0);
      while (in.hasNext()) {
        in.next();
      }
      return model;
    } catch (XMLStreamException e) {
      throw new IllegalArgumentException("This is no XML: " + e.getMessage(), e);
    }
  }

  private Model element(XMLStreamReader in, int depth) throws IOException, XMLStreamException {
    checkDepth(depth);
    Model element = new Model();
    for (int i = 0; i < in.getAttributeCount(); i++) {
      add(element, in.getAttributeLocalName(i), Model.of(in.getAttributeValue(i)));
    }
    List<String> pieces = new ArrayList<>(1);
    StringBuilder text = new StringBuilder();
    while (in.next() != XMLStreamConstants.END_ELEMENT) {
      if (in.isStartElement()) {
        add(element, in.getLocalName(), element(in, depth + 1));
      } else if (in.isCharacters() || in.getEventType() == XMLStreamConstants.CDATA) {
        if (text.append(in.getText()).length() >= Model.PIECE_CHARS) {
          pieces.add(text.toString());
          text.setLength(0);
        }
      }
    }
    pieces.add(text.toString());
    element.setText(pieces);
    return element;
  }

  private void add(Model parent, String name, Model value) throws IOException {
    call.decode(MODEL_BYTES, 0);
    parent.add(name, value);
  }

  private static void checkDepth(int depth) {
    if (depth > MOST_DEPTH) {
      throw new IllegalArgumentException("A body nests at most " + MOST_DEPTH + " deep");
    }
  }
}
