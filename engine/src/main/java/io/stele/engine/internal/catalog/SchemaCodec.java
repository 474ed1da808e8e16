package io.stele.engine.internal.catalog;

import io.stele.engine.Family;
import io.stele.engine.GcRule;
import io.stele.engine.TableSchema;
import io.stele.engine.Upkeep;
import io.stele.engine.internal.io.Decoder;
import io.stele.engine.internal.io.Encoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Stores table definitions in the catalog. */
@SuppressWarnings("EnumOrdinal") // The ordinals are the format.
final class SchemaCodec {
  private static final int NEVER = 0;
  private static final int MAX_VERSIONS = 1;
  private static final int MAX_AGE = 2;
  private static final int UNION = 3;
  private static final int INTERSECTION = 4;

  private SchemaCodec() {}

  static void write(Encoder out, TableSchema schema) {
    out.text(schema.name()).varint(schema.families().size());
    for (Family family : schema.families()) {
      write(out.text(family.name()), family.rule());
      write(out.u8(family.keepDeleted().ordinal()).flag(family.writeOrder()), family.attributes());
    }
    Upkeep upkeep = schema.upkeep();
    out.flag(upkeep.compact())
        .flag(upkeep.split())
        .flag(upkeep.merge())
        .varint(upkeep.tabletBytes());
    write(out, schema.attributes());
  }

  static TableSchema readSchema(Decoder in) {
    String name = in.text();
    List<Family> families =
        readList(
            in,
            () ->
                new Family(
                    in.text(),
                    readRule(in, 0),
                    Family.KeepDeleted.values()[in.u8()],
                    in.flag(),
                    readAttributes(in)));
    return new TableSchema(
        name,
        families,
        new Upkeep(in.flag(), in.flag(), in.flag(), in.varint()),
        readAttributes(in));
  }

  static void write(Encoder out, Map<String, String> attributes) {
    out.varint(attributes.size());
    new TreeMap<>(attributes).forEach((key, value) -> out.text(key).text(value));
  }

  static Map<String, String> readAttributes(Decoder in) {
    Map<String, String> attributes = new HashMap<>();
    for (int left = in.count(); left > 0; left--) {
      attributes.put(in.text(), in.text());
    }
    return Map.copyOf(attributes);
  }

  /** Reads a count, and that many elements. */
  static <T> List<T> readList(Decoder in, Supplier<T> element) {
    List<T> list = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      list.add(element.get());
    }
    return List.copyOf(list);
  }

  private static void write(Encoder out, GcRule rule) {
    if (rule instanceof GcRule.MaxVersions versions) {
      out.u8(MAX_VERSIONS).varint(versions.count());
    } else if (rule instanceof GcRule.MaxAge age) {
      out.u8(MAX_AGE).varint(age.millis());
    } else if (rule instanceof GcRule.Union union) {
      write(out.u8(UNION), union.left());
      write(out, union.right());
    } else if (rule instanceof GcRule.Intersection intersection) {
      write(out.u8(INTERSECTION), intersection.left());
      write(out, intersection.right());
    } else {
      out.u8(NEVER);
    }
  }

  private static GcRule readRule(Decoder in, int depth) {
    Objects.checkIndex(depth, GcRule.MAX_TERMS);
    int tag = in.u8();
    return switch (tag) {
      case NEVER -> GcRule.never();
      case MAX_VERSIONS -> new GcRule.MaxVersions(Math.toIntExact(in.varint()));
      case MAX_AGE -> new GcRule.MaxAge(in.varint());
      case UNION -> new GcRule.Union(readRule(in, depth + 1), readRule(in, depth + 1));
      case INTERSECTION ->
          new GcRule.Intersection(readRule(in, depth + 1), readRule(in, depth + 1));
      default -> throw new IllegalArgumentException("Unknown kind of rule: " + tag);
    };
  }
}
