package io.stele.gateways.internal.rest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.stele.gateways.internal.call.ColumnName;
import io.stele.gateways.internal.call.GatewayCall;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.common.base.Splitter;
import org.apache.hbase.thirdparty.io.netty.handler.codec.http.HttpResponseStatus;
import org.jspecify.annotations.Nullable;

/** The paths that read and write named rows. */
final class RowResources {
  private static final List<MediaFormat> BYTES_FIRST =
      List.of(MediaFormat.BYTES, MediaFormat.XML, MediaFormat.APPLICATION_XML, MediaFormat.JSON);

  private static final String X_ROW = "X-Row";
  private static final String X_COLUMN = "X-Column";
  private static final String X_TIMESTAMP = "X-Timestamp";

  /** A cell of a request's body. */
  private record GivenCell(ColumnName column, long timestamp, Model model) {}

  /** A row of a request's body. */
  private record GivenRow(byte[] key, List<GivenCell> cells) {}

  private RowResources() {}

  static void get(RestRequest request, RestResponse response) throws IOException {
    RowSpec spec = RowSpec.parse(request, request.pathFrom(1));
    boolean isOneCell =
        spec.isOneRow() && spec.columns().size() == 1 && spec.columns().get(0).qualifier() != null;
    MediaFormat format = request.accepted(isOneCell ? BYTES_FIRST : ScanResources.BYTES_LAST);
    if (format == MediaFormat.BYTES && spec.columns().size() != 1) {
      throw new IllegalArgumentException(
          "Raw bytes are those of one cell. Name one column, or accept JSON or XML.");
    }
    if (!spec.isOneRow()) {
      ScanResources.range(request, response, spec, format);
      return;
    }
    Result row = read(request, spec, List.of(), request.filter());
    if (format == MediaFormat.BYTES && !row.isEmpty()) {
      response.value(row.rawCells()[0]);
    } else {
      answer(response, format, List.of(row));
    }
  }

  /** As in HBase, each {@code row} is a path of its own, and so is decoded a second time. */
  static void multiget(RestRequest request, RestResponse response) throws IOException {
    MediaFormat format = request.accepted(RestRequest.MODELS);
    if (!request.query().has("row")) {
      throw new IllegalArgumentException("Name the rows, as in ?row=a&row=b");
    }
    List<ColumnName> columns =
        RowSpec.columns(request, RestRequest.withLiteralPlus(String.join("", request.pathFrom(2))));
    Filter filter = request.filter();
    List<Result> rows = new ArrayList<>();
    for (Model row : request.query().all("row")) {
      rows.add(
          read(
              request,
              RowSpec.parse(request, Splitter.on('/').splitToList(row.text())),
              columns,
              filter));
    }
    answer(response, format, rows);
  }

  private static Result read(
      RestRequest request, RowSpec spec, List<ColumnName> more, @Nullable Filter filter)
      throws IOException {
    Get get =
        new Get(spec.oneRow())
            .setTimeRange(spec.from(), spec.to())
            .readVersions(request.query().integer("v", 1))
            .setFilter(filter);
    Stream.concat(spec.columns().stream(), more.stream()).forEach(column -> column.addTo(get));
    return request.call().get(request.table(), get);
  }

  private static void answer(RestResponse response, MediaFormat format, List<Result> rows)
      throws IOException {
    if (rows.stream().allMatch(Result::isEmpty)) {
      throw HttpFailure.notFound("No such cells");
    }
    ModelWriter out = response.cellSet(format);
    for (Result row : rows) {
      if (!row.isEmpty()) {
        out.row(row.listCells());
      }
    }
    out.endList().end();
  }

  static void delete(RestRequest request, RestResponse response) throws IOException {
    RowSpec spec = RowSpec.parse(request, request.pathFrom(1));
    refuseCellHeaders(request);
    Delete delete = new Delete(spec.oneRow(), spec.timestamp());
    request.call().memory().add((long) spec.columns().size() * spec.row().length);
    spec.columns().forEach(column -> column.addTo(delete, spec.timestamp()));
    request.call().mutate(request.table(), delete);
  }

  static void write(RestRequest request, RestResponse response) throws IOException {
    RowSpec spec = RowSpec.parse(request, request.pathFrom(1));
    String check =
        request.query().has("check") ? request.query().text("check").toLowerCase(Locale.ROOT) : "";
    if (request.bodyFormat(check.isEmpty() ? BYTES_FIRST : RestRequest.MODELS)
        == MediaFormat.BYTES) {
      putBytes(request, spec);
      return;
    }
    refuseCellHeaders(request);
    List<GivenRow> rows = rowsOf(request.model("CellSet"), spec);
    if (check.isEmpty()) {
      List<Put> puts = new ArrayList<>();
      for (GivenRow row : rows) {
        puts.add(put(request.call(), row.key, row.cells));
      }
      request.call().mutateEach(request.table(), puts);
      return;
    }
    if (rows.size() != 1) {
      throw new IllegalArgumentException("With check, the body has one row");
    }
    GivenRow row = rows.get(0);
    request.call().memory().add((long) row.cells.size() * row.key.length);
    switch (check) {
      case "put" -> checkAndPut(request, response, row);
      case "delete" -> checkAndDelete(request, response, row);
      case "append" -> update(request, response, append(untimed(row)));
      case "increment" -> update(request, response, increment(untimed(row)));
      default -> throw new IllegalArgumentException("check is put, delete, append or increment");
    }
  }

  /** HBase ignores them here, and so would change other cells than those that they name. */
  private static void refuseCellHeaders(RestRequest request) {
    for (String name : List.of(X_ROW, X_COLUMN, X_TIMESTAMP)) {
      if (request.header(name) != null) {
        throw new IllegalArgumentException(
            name + " is only for a put of raw bytes. Name the cells in the path or the body.");
      }
    }
  }

  /** Headers count before the path. */
  private static void putBytes(RestRequest request, RowSpec spec) throws IOException {
    String row = request.header(X_ROW);
    String column = request.header(X_COLUMN);
    String timestamp = request.header(X_TIMESTAMP);
    if (column == null && spec.columns().size() != 1) {
      throw new IllegalArgumentException("Name one column, in the path or as X-Column");
    }
    Put put = new Put(row == null ? spec.oneRow() : row.getBytes(ISO_8859_1));
    request
        .call()
        .addCell(
            put,
            column == null ? spec.columns().get(0) : ColumnName.parse(column.getBytes(ISO_8859_1)),
            timestamp == null ? spec.timestamp() : Long.parseLong(timestamp.strip()),
            request.bytes());
    request.call().mutate(request.table(), put);
  }

  /** The path stands in for a key, a column or a timestamp that the body leaves out. */
  private static List<GivenRow> rowsOf(Model cellSet, RowSpec spec) {
    List<GivenRow> rows = new ArrayList<>();
    for (Model row : cellSet.only("Row").all("Row")) {
      Iterator<ColumnName> ofPath = spec.columns().iterator();
      List<GivenCell> cells = new ArrayList<>();
      for (Model cell : row.only("key", "Cell").all("Cell")) {
        cell.only("column", "timestamp", "$");
        ColumnName column =
            !cell.has("column") && ofPath.hasNext()
                ? ofPath.next()
                : ColumnName.parse(cell.bytes("column"));
        cells.add(new GivenCell(column, cell.number("timestamp", spec.timestamp()), cell));
      }
      if (cells.isEmpty()) {
        throw new IllegalArgumentException("A row has no cells");
      }
      rows.add(new GivenRow(row.has("key") ? row.bytes("key") : spec.oneRow(), cells));
    }
    return rows;
  }

  private static Put put(GatewayCall call, byte[] key, List<GivenCell> cells) throws IOException {
    Put put = new Put(key);
    for (GivenCell cell : cells) {
      call.addCell(put, cell.column, cell.timestamp, cell.model.takeContent());
    }
    return put;
  }

  /** The last cell has the value to check. As in HBase, one of the others must be of its column. */
  private static void checkAndPut(RestRequest request, RestResponse response, GivenRow row)
      throws IOException {
    int last = row.cells.size() - 1;
    ColumnName checked = row.cells.get(last).column;
    Put put = put(request.call(), row.key, row.cells.subList(0, last));
    if (!put.has(checked.family(), checked.requiredQualifier())) {
      throw new IllegalArgumentException(
          "The last cell has the value to check, and one before it must have that column's new value");
    }
    mutateIf(request, response, row.cells.get(last), put);
  }

  /** The last cell is checked. The others are deleted, one version each, or if none its column. */
  private static void checkAndDelete(RestRequest request, RestResponse response, GivenRow row)
      throws IOException {
    int last = row.cells.size() - 1;
    Delete delete = new Delete(row.key);
    for (GivenCell cell : row.cells.subList(0, last)) {
      if (cell.column.qualifier() == null) {
        delete.addFamily(cell.column.family(), cell.timestamp);
      } else {
        delete.addColumn(cell.column.family(), cell.column.qualifier(), cell.timestamp);
      }
    }
    if (last == 0) {
      row.cells.get(0).column.addTo(delete, HConstants.LATEST_TIMESTAMP);
    }
    mutateIf(request, response, row.cells.get(last), delete);
  }

  private static void mutateIf(
      RestRequest request, RestResponse response, GivenCell check, Mutation mutation)
      throws IOException {
    if (!request
        .call()
        .mutateIf(request.table(), check.column, check.model.takeContent(), mutation)) {
      response.status(HttpResponseStatus.NOT_MODIFIED);
    }
  }

  private static GivenRow untimed(GivenRow row) {
    if (row.cells.stream().anyMatch(cell -> cell.timestamp != HConstants.LATEST_TIMESTAMP)) {
      throw new IllegalArgumentException(
          "An increment or an append gets the server's time. Leave out the timestamp.");
    }
    return row;
  }

  private static Append append(GivenRow row) {
    Append append = new Append(row.key);
    for (GivenCell cell : row.cells) {
      append.addColumn(
          cell.column.family(), cell.column.requiredQualifier(), cell.model.takeContent());
    }
    return append;
  }

  /** An amount is a decimal number, as text. The counter has eight bytes, as everywhere. */
  private static Increment increment(GivenRow row) {
    Increment increment = new Increment(row.key);
    for (GivenCell cell : row.cells) {
      long amount = Long.parseLong(Bytes.toString(cell.model.takeContent()).strip());
      increment.addColumn(cell.column.family(), cell.column.requiredQualifier(), amount);
    }
    return increment;
  }

  private static void update(RestRequest request, RestResponse response, Mutation update)
      throws IOException {
    // Whatever could refuse the answer comes before the write.
    MediaFormat format =
        request.query().flag("rr", false) ? request.accepted(RestRequest.MODELS) : null;
    Result cells = request.call().mutate(request.table(), update);
    if (format != null) {
      answer(response, format, List.of(cells));
    }
  }
}
