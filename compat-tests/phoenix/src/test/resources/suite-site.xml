<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>hbase.client.connection.impl</name>
    <value>${suite.connection}</value>
  </property>
  <!-- Phoenix would sleep five seconds after each change of a descriptor, even a finished one. -->
  <property>
    <name>phoenix.schema.change.delay</name>
    <value>0</value>
  </property>
  <!-- The old indexes' observer, and one of a test's, also override hooks of the WAL's replay. -->
  <property>
    <name>stele.coprocessor.unchecked</name>
    <value>org.apache.phoenix.hbase.index.Indexer,org.apache.phoenix.end2end.join.HashJoinCacheIT$InvalidateHashCache</value>
  </property>
  <!-- The tests set this for the server, but an embedded client checks its own tables. -->
  <property>
    <name>hbase.table.sanity.checks</name>
    <value>false</value>
  </property>
</configuration>
