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
</configuration>
