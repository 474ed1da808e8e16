package io.stele.testing;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseTestingUtility;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.TableState;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.master.MasterCoprocessorHost;
import org.apache.hadoop.hbase.master.TableStateManager;
import org.apache.hadoop.hbase.master.assignment.AssignmentManager;

/** The calls of an {@link HMaster}, and of its parts, that {@link Admin} can answer. */
record MasterStandIn(HBaseTestingUtility utility, RunningServer server) {
  public ServerName getServerName() {
    return server.name();
  }

  public Configuration getConfiguration() {
    return utility.getConfiguration();
  }

  public boolean isActiveMaster() throws IOException {
    return server.name().equals(utility.getAdmin().getMaster());
  }

  public boolean isInitialized() throws IOException {
    return isActiveMaster();
  }

  public MasterCoprocessorHost getMasterCoprocessorHost() throws IOException {
    return StandIn.of(
        MasterCoprocessorHost.class, new CoprocessorHostStandIn(server.coprocessors(null)));
  }

  public TableStateManager getTableStateManager() {
    return StandIn.of(TableStateManager.class, new TableStates(utility));
  }

  public AssignmentManager getAssignmentManager() {
    return StandIn.of(AssignmentManager.class, new Assignments(utility));
  }

  record TableStates(HBaseTestingUtility utility) {
    public boolean isTableState(TableName table, TableState.State... states) throws IOException {
      Admin admin = utility.getAdmin();
      return admin.tableExists(table)
          && List.of(states)
              .contains(
                  admin.isTableEnabled(table)
                      ? TableState.State.ENABLED
                      : TableState.State.DISABLED);
    }
  }

  record Assignments(HBaseTestingUtility utility) {
    public boolean hasRegionsInTransition() throws IOException {
      return !utility.getAdmin().getClusterMetrics().getRegionStatesInTransition().isEmpty();
    }
  }
}
