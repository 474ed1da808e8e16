package io.stele.server.internal.hbase;

import static org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil.toTableName;

import io.stele.engine.access.Caller;
import io.stele.server.internal.rpc.Call;
import io.stele.server.internal.rpc.Service;
import io.stele.server.spi.AdminAccess;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.TableDescriptor;
import org.apache.hadoop.hbase.client.TableState;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.AddColumnRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.AddColumnResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.CreateTableRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.CreateTableResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.DeleteColumnRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.DeleteColumnResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.DeleteTableRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.DeleteTableResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.DisableTableRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.DisableTableResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.EnableTableRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.EnableTableResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ExecProcedureRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ExecProcedureResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.FlushTableRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.FlushTableResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.GetSchemaAlterStatusRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.GetSchemaAlterStatusResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.GetTableDescriptorsRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.GetTableDescriptorsResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.GetTableNamesRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.GetTableNamesResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.GetTableStateRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.GetTableStateResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.IsProcedureDoneResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ListTableDescriptorsByNamespaceRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ListTableDescriptorsByNamespaceResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ListTableDescriptorsByStateRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ListTableDescriptorsByStateResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ListTableNamesByNamespaceRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ListTableNamesByNamespaceResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ListTableNamesByStateRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ListTableNamesByStateResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.MajorCompactionTimestampRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.MajorCompactionTimestampResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ModifyColumnRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ModifyColumnResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ModifyColumnStoreFileTrackerRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ModifyColumnStoreFileTrackerResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ModifyTableRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ModifyTableResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ModifyTableStoreFileTrackerRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.ModifyTableStoreFileTrackerResponse;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.TruncateTableRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.MasterProtos.TruncateTableResponse;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hbase.thirdparty.com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * The master's calls about tables. Those of {@link Admin} that return a future have done their work
 * by then.
 */
@SuppressWarnings("FutureReturnValueIgnored")
record TableCalls(Admin admin) {
  void addTo(Service master, Procedures procedures) {
    addChanges(procedures);
    master.on(
        "GetTableDescriptors",
        GetTableDescriptorsRequest.parser(),
        (call, request) ->
            GetTableDescriptorsResponse.newBuilder()
                .addAllTableSchema(
                    schemas(
                        request.getTableNamesCount() > 0
                            ? named(call, request.getTableNamesList())
                            : matching(
                                call,
                                request.getRegex(),
                                request.getIncludeSysTables(),
                                request.getNamespace())))
                .build());
    master.on(
        "GetTableNames",
        GetTableNamesRequest.parser(),
        (call, request) ->
            GetTableNamesResponse.newBuilder()
                .addAllTableNames(
                    names(
                        call,
                        request.getNamespace().isEmpty()
                            ? admin.listTableNames(
                                pattern(request.getRegex()), request.getIncludeSysTables())
                            : admin.listTableNamesByNamespace(request.getNamespace())))
                .build());
    master.on(
        "ListTableDescriptorsByState",
        ListTableDescriptorsByStateRequest.parser(),
        (call, request) ->
            ListTableDescriptorsByStateResponse.newBuilder()
                .addAllTableSchema(
                    schemas(known(call, admin.listTableDescriptorsByState(request.getIsEnabled()))))
                .build());
    master.on(
        "ListTableNamesByState",
        ListTableNamesByStateRequest.parser(),
        (call, request) ->
            ListTableNamesByStateResponse.newBuilder()
                .addAllTableNames(
                    names(
                        call,
                        admin
                            .listTableNamesByState(request.getIsEnabled())
                            .toArray(TableName[]::new)))
                .build());
    master.on(
        "ListTableDescriptorsByNamespace",
        ListTableDescriptorsByNamespaceRequest.parser(),
        (call, request) ->
            ListTableDescriptorsByNamespaceResponse.newBuilder()
                .addAllTableSchema(schemas(matching(call, "", true, request.getNamespaceName())))
                .build());
    master.on(
        "ListTableNamesByNamespace",
        ListTableNamesByNamespaceRequest.parser(),
        (call, request) ->
            ListTableNamesByNamespaceResponse.newBuilder()
                .addAllTableName(
                    names(call, admin.listTableNamesByNamespace(request.getNamespaceName())))
                .build());
    master.on(
        "GetTableState",
        GetTableStateRequest.parser(),
        (call, request) -> {
          TableName table = toTableName(request.getTableName());
          return GetTableStateResponse.newBuilder()
              .setTableState(
                  new TableState(
                          table,
                          admin.isTableEnabled(table)
                              ? TableState.State.ENABLED
                              : TableState.State.DISABLED)
                      .convert())
              .build();
        });
    master.on(
        "GetSchemaAlterStatus",
        GetSchemaAlterStatusRequest.parser(),
        (call, request) ->
            GetSchemaAlterStatusResponse.newBuilder()
                .setYetToUpdateRegions(0)
                .setTotalRegions(
                    admin.getRegions(owned(call.caller(), request.getTableName())).size())
                .build());
    master.on(
        "getLastMajorCompactionTimestamp",
        MajorCompactionTimestampRequest.parser(),
        (call, request) ->
            MajorCompactionTimestampResponse.newBuilder()
                .setCompactionTimestamp(
                    admin.getLastMajorCompactionTimestamp(
                        owned(call.caller(), request.getTableName())))
                .build());
    // How clients before 2.5 flush.
    for (String method : List.of("ExecProcedure", "ExecProcedureWithRet")) {
      master.onChange(
          method,
          ExecProcedureRequest.parser(),
          (call, request) -> {
            HBaseProtos.ProcedureDescription procedure = request.getProcedure();
            access(call.caller()).owned(TableName.valueOf(procedure.getInstance()));
            admin.execProcedure(
                procedure.getSignature(),
                procedure.getInstance(),
                procedure.getConfigurationList().stream()
                    .collect(
                        Collectors.toMap(
                            HBaseProtos.NameStringPair::getName,
                            HBaseProtos.NameStringPair::getValue)));
            return ExecProcedureResponse.newBuilder()
                .setExpectedTimeout(call.timeoutMillis())
                .build();
          });
    }
    master.on(
        List.of("IsProcedureDone"),
        (call, request) -> IsProcedureDoneResponse.newBuilder().setDone(true).build());
  }

  private void addChanges(Procedures procedures) {
    procedures.on(
        "CreateTable",
        CreateTableRequest.parser(),
        CreateTableResponse.getDefaultInstance(),
        (caller, request) ->
            access(caller)
                .createTable(
                    ProtobufUtil.toTableDescriptor(request.getTableSchema()),
                    request.getSplitKeysList().stream()
                        .map(ByteString::toByteArray)
                        .toArray(byte[][]::new)));
    procedures.on(
        "ModifyTable",
        ModifyTableRequest.parser(),
        ModifyTableResponse.getDefaultInstance(),
        (caller, request) ->
            access(caller)
                .modifyTable(
                    ProtobufUtil.toTableDescriptor(request.getTableSchema()),
                    request.getReopenRegions()));
    procedures.on(
        "DeleteTable",
        DeleteTableRequest.parser(),
        DeleteTableResponse.getDefaultInstance(),
        (caller, request) -> admin.deleteTableAsync(owned(caller, request.getTableName())));
    procedures.on(
        "truncateTable",
        TruncateTableRequest.parser(),
        TruncateTableResponse.getDefaultInstance(),
        (caller, request) ->
            admin.truncateTableAsync(
                owned(caller, request.getTableName()), request.getPreserveSplits()));
    procedures.on(
        "EnableTable",
        EnableTableRequest.parser(),
        EnableTableResponse.getDefaultInstance(),
        (caller, request) -> admin.enableTableAsync(owned(caller, request.getTableName())));
    procedures.on(
        "DisableTable",
        DisableTableRequest.parser(),
        DisableTableResponse.getDefaultInstance(),
        (caller, request) -> admin.disableTableAsync(owned(caller, request.getTableName())));
    procedures.on(
        "FlushTable",
        FlushTableRequest.parser(),
        FlushTableResponse.getDefaultInstance(),
        (caller, request) ->
            admin.flushAsync(
                owned(caller, request.getTableName()),
                request.getColumnFamilyList().stream().map(ByteString::toByteArray).toList()));
    procedures.on(
        "AddColumn",
        AddColumnRequest.parser(),
        AddColumnResponse.getDefaultInstance(),
        (caller, request) ->
            admin.addColumnFamilyAsync(
                owned(caller, request.getTableName()),
                checked(caller, request.getColumnFamilies())));
    procedures.on(
        "ModifyColumn",
        ModifyColumnRequest.parser(),
        ModifyColumnResponse.getDefaultInstance(),
        (caller, request) ->
            admin.modifyColumnFamilyAsync(
                owned(caller, request.getTableName()),
                checked(caller, request.getColumnFamilies())));
    procedures.on(
        "DeleteColumn",
        DeleteColumnRequest.parser(),
        DeleteColumnResponse.getDefaultInstance(),
        (caller, request) ->
            admin.deleteColumnFamilyAsync(
                owned(caller, request.getTableName()), request.getColumnName().toByteArray()));
    procedures.on(
        "ModifyTableStoreFileTracker",
        ModifyTableStoreFileTrackerRequest.parser(),
        ModifyTableStoreFileTrackerResponse.getDefaultInstance(),
        (caller, request) ->
            admin.modifyTableStoreFileTrackerAsync(
                owned(caller, request.getTableName()), request.getDstSft()));
    procedures.on(
        "ModifyColumnStoreFileTracker",
        ModifyColumnStoreFileTrackerRequest.parser(),
        ModifyColumnStoreFileTrackerResponse.getDefaultInstance(),
        (caller, request) ->
            admin.modifyColumnFamilyStoreFileTrackerAsync(
                owned(caller, request.getTableName()),
                request.getFamily().toByteArray(),
                request.getDstSft()));
  }

  private AdminAccess access(Caller caller) {
    return new AdminAccess(admin, caller);
  }

  private TableName owned(Caller caller, HBaseProtos.TableName proto) throws IOException {
    return access(caller).owned(toTableName(proto));
  }

  private ColumnFamilyDescriptor checked(Caller caller, HBaseProtos.ColumnFamilySchema proto)
      throws IOException {
    return access(caller).checked(ProtobufUtil.toColumnFamilyDescriptor(proto));
  }

  private List<TableDescriptor> named(Call call, List<HBaseProtos.TableName> protos)
      throws IOException {
    List<TableName> names = protos.stream().map(ProtobufUtil::toTableName).toList();
    for (TableName name : names) {
      access(call.caller()).readable(name);
    }
    return admin.listTableDescriptors(names);
  }

  private List<TableDescriptor> matching(Call call, String regex, boolean system, String namespace)
      throws IOException {
    return known(
        call,
        namespace.isEmpty()
            ? admin.listTableDescriptors(pattern(regex), system)
            : admin.listTableDescriptorsByNamespace(Bytes.toBytes(namespace)));
  }

  private List<TableDescriptor> known(Call call, List<TableDescriptor> tables) throws IOException {
    return access(call.caller()).known(tables);
  }

  private static List<HBaseProtos.TableSchema> schemas(List<TableDescriptor> tables) {
    return tables.stream().map(ProtobufUtil::toTableSchema).toList();
  }

  private static @Nullable Pattern pattern(String regex) {
    return regex.isEmpty() ? null : Pattern.compile(regex);
  }

  private List<HBaseProtos.TableName> names(Call call, TableName[] tables) throws IOException {
    return access(call.caller()).known(tables).stream()
        .map(ProtobufUtil::toProtoTableName)
        .toList();
  }
}
