package io.stele.gateways.internal.rest;

import io.stele.gateways.internal.call.GatewayCall;
import io.stele.server.spi.AdminAccess;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.io.netty.handler.codec.http.HttpMethod;
import org.apache.hbase.thirdparty.io.netty.handler.codec.http.HttpResponseStatus;

/** The paths about tables: their list, schemas and regions. */
final class TableResources {
  /** The forms of all that is not a row. */
  static final List<MediaFormat> TEXT_FIRST =
      List.of(MediaFormat.TEXT, MediaFormat.XML, MediaFormat.APPLICATION_XML, MediaFormat.JSON);

  private static final String NAME = "name";
  private static final String FAMILIES = "ColumnSchema";

  private TableResources() {}

  static void list(RestRequest request, RestResponse response) throws IOException {
    answerWithNames(
        request,
        response,
        request.call().terms().admin().listTableNames(),
        TableName::getNameAsString);
  }

  static void listInNamespace(RestRequest request, RestResponse response) throws IOException {
    TableName[] tables = request.call().terms().admin().listTableNamesByNamespace(request.name(1));
    answerWithNames(request, response, tables, TableName::getQualifierAsString);
  }

  private static void answerWithNames(
      RestRequest request,
      RestResponse response,
      TableName[] tables,
      Function<TableName, String> form)
      throws IOException {
    List<String> names = request.call().schema().known(tables).stream().map(form).toList();
    MediaFormat format = request.accepted(TEXT_FIRST);
    if (format == MediaFormat.TEXT) {
      response.text(lines(names));
      return;
    }
    ModelWriter out = response.model(format, "TableList").beginList("table", false);
    for (String name : names) {
      out.begin("table").attribute(NAME, name).end();
    }
    out.endList().end();
  }

  static String lines(List<String> lines) {
    return lines.stream().map(line -> line + "\n").collect(Collectors.joining());
  }

  static void exists(RestRequest request, RestResponse response) throws IOException {
    if (!request.call().terms().admin().tableExists(request.table())) {
      throw new TableNotFoundException(request.table());
    }
  }

  static void regions(RestRequest request, RestResponse response) throws IOException {
    List<RegionInfo> regions = request.call().regions(request.table());
    String location = request.call().terms().session().serverName().getAddress().toString();
    MediaFormat format = request.accepted(TEXT_FIRST);
    if (format == MediaFormat.TEXT) {
      response.text(
          lines(
              regions.stream()
                  .map(
                      region ->
                          "%s [\n  id=%d\n  startKey='%s'\n  endKey='%s'\n  location='%s'\n]"
                              .formatted(
                                  region.getRegionNameAsString(),
                                  region.getRegionId(),
                                  Bytes.toStringBinary(region.getStartKey()),
                                  Bytes.toStringBinary(region.getEndKey()),
                                  location))
                  .toList()));
      return;
    }
    ModelWriter out =
        response
            .model(format, "TableInfo")
            .attribute(NAME, request.table().getNameAsString())
            .beginList("Region", false);
    for (RegionInfo region : regions) {
      out.begin("Region")
          .attribute("id", region.getRegionId())
          .attribute("startKey", region.getStartKey())
          .attribute("endKey", region.getEndKey())
          .attribute("location", location)
          .attribute(NAME, region.getRegionNameAsString())
          .end();
    }
    out.endList().end();
  }

  static void describe(RestRequest request, RestResponse response) throws IOException {
    GatewayCall call = request.call();
    TableDescriptor table =
        call.terms().admin().getDescriptor(call.schema().readable(request.table()));
    String name = table.getTableName().getNameAsString();
    MediaFormat format = request.accepted(TEXT_FIRST);
    if (format == MediaFormat.TEXT) {
      String families =
          Stream.of(table.getColumnFamilies())
              .map(
                  family ->
                      "{ NAME => '%s'%s }"
                          .formatted(
                              family.getNameAsString(), inShellForm(asText(family.getValues()))))
              .collect(Collectors.joining(", "));
      response.text(
          "{ NAME=> '%s'%s, COLUMNS => [ %s ] }"
              .formatted(name, inShellForm(asText(table.getValues())), families));
      return;
    }
    ModelWriter out = response.model(format, "TableSchema");
    attributes(out, name, table.getValues()).beginList(FAMILIES, false);
    for (ColumnFamilyDescriptor family : table.getColumnFamilies()) {
      attributes(out.begin(FAMILIES), family.getNameAsString(), family.getValues()).end();
    }
    out.endList().end();
  }

  /** Returns attributes as they follow a name in HBase's shell, each after a comma. */
  static String inShellForm(Map<String, String> values) {
    StringBuilder text = new StringBuilder();
    values.forEach((key, value) -> text.append(", %s => '%s'".formatted(key, value)));
    return text.toString();
  }

  private static Map<String, String> asText(Map<Bytes, Bytes> values) {
    Map<String, String> text = new TreeMap<>();
    values.forEach(
        (key, value) ->
            text.put(Bytes.toString(key.copyBytes()), Bytes.toString(value.copyBytes())));
    return text;
  }

  private static ModelWriter attributes(ModelWriter out, String name, Map<Bytes, Bytes> values)
      throws IOException {
    out.attribute(NAME, name);
    for (Map.Entry<String, String> value : asText(values).entrySet()) {
      if (Set.of(NAME, FAMILIES).contains(value.getKey())) {
        throw new HttpFailure(
            HttpResponseStatus.NOT_ACCEPTABLE,
            "Only text/plain can show the attribute '" + value.getKey() + "'");
      }
      out.attribute(value.getKey(), value.getValue());
    }
    return out;
  }

  /**
   * Creates a table. Of one that exists, a PUT replaces the whole schema, and a POST the families
   * and the attributes that it names. The table stays online meanwhile.
   */
  static void write(RestRequest request, RestResponse response) throws IOException {
    AdminAccess schema = request.call().schema();
    Model given = request.model("TableSchema");
    TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(request.table());
    copyAttributes(given, table::setValue);
    for (Model model : given.all(FAMILIES)) {
      ColumnFamilyDescriptorBuilder family =
          ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(model.text(NAME)));
      copyAttributes(model, family::setValue);
      table.setColumnFamily(family.build());
    }
    if (!schema.admin().tableExists(request.table())) {
      schema.createTable(table.build());
    } else if (request.method().equals(HttpMethod.PUT)) {
      schema.modifyTable(table.build(), true);
    } else {
      merge(schema, table.build());
      return;
    }
    response.created(request.url());
  }

  /** Each family is a change of its own, as in HBase, so that none drops one added meanwhile. */
  private static void merge(AdminAccess schema, TableDescriptor given) throws IOException {
    TableName name = schema.owned(given.getTableName());
    TableDescriptor before = schema.admin().getDescriptor(name);
    if (!before.getValues().entrySet().containsAll(given.getValues().entrySet())) {
      TableDescriptorBuilder after = TableDescriptorBuilder.newBuilder(before);
      given.getValues().forEach(after::setValue);
      // Without reopening, a change in the number of families is refused.
      schema.modifyTable(after.build(), false);
    }
    for (ColumnFamilyDescriptor family : given.getColumnFamilies()) {
      if (before.hasColumnFamily(family.getName())) {
        schema.admin().modifyColumnFamily(name, schema.checked(family));
      } else {
        schema.admin().addColumnFamily(name, schema.checked(family));
      }
    }
  }

  private static void copyAttributes(Model from, BiConsumer<String, String> to) {
    for (String key : from.names()) {
      if (!key.equals(NAME) && !key.equals(FAMILIES)) {
        to.accept(key, from.text(key));
      }
    }
  }

  /** Disables and drops a table. One that may not be dropped is enabled again. */
  static void delete(RestRequest request, RestResponse response) throws IOException {
    Admin admin = request.call().terms().admin();
    TableName table = request.call().schema().owned(request.table());
    boolean wasEnabled = admin.isTableEnabled(table);
    if (wasEnabled) {
      admin.disableTable(table);
    }
    try {
      admin.deleteTable(table);
    } catch (IOException e) {
      if (wasEnabled) {
        admin.enableTable(table);
      }
      throw e;
    }
  }
}
