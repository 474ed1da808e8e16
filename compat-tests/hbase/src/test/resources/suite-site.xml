<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- As in HBase's own build: tests make tiny blocks, and those that want the checks ask for them. -->
  <property>
    <name>hbase.table.sanity.checks</name>
    <value>false</value>
  </property>
  <property>
    <name>hbase.client.connection.impl</name>
    <value>${suite.connection}</value>
  </property>
  <!-- The tests' observers override nearly every hook, to count its calls. -->
  <property>
    <name>stele.coprocessor.unchecked</name>
    <value>org.apache.hadoop.hbase.*</value>
  </property>
</configuration>
