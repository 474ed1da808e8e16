package org.apache.phoenix;

import org.apache.hadoop.hbase.coprocessor.RegionCoprocessor;

/** The host knows Phoenix's coprocessors by their package. */
public final class PhoenixStandIn implements RegionCoprocessor {}
