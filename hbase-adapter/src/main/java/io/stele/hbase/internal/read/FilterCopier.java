package io.stele.hbase.internal.read;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stele.hbase.internal.layout.Deadline;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.RetriesExhaustedException;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FuzzyRowFilter;
import org.apache.hadoop.hbase.filter.IncompatibleFilterException;
import org.apache.hadoop.hbase.filter.SkipFilter;
import org.apache.hadoop.hbase.filter.WhileMatchFilter;

/** Makes the copy of a filter that a region server would get, with none of the original's state. */
public final class FilterCopier {
  /** Each level takes a few frames of the caller's stack. */
  private static final int MAX_DEPTH = 1000;

  /** Goes by the class and not its name, so that any class loader will do. */
  private static final ClassValue<Method> PARSERS =
      new ClassValue<>() {
        @Override
        protected Method computeValue(Class<?> type) {
          try {
            Method parser = type.getMethod("parseFrom", byte[].class);
            parser.trySetAccessible();
            return parser;
          } catch (NoSuchMethodException e) {
            throw new LinkageError("Every filter inherits parseFrom", e);
          }
        }
      };

  private FilterCopier() {}

  /** Returns the filter that one region's part of a scan runs. */
  static Filter forRegion(Scan scan, Supplier<Deadline> deadlines) throws IOException {
    Filter filter = fresh(scan.getFilter(), deadlines);
    filter.setReversed(scan.isReversed());
    if (scan.getBatch() > 0 && filter.hasFilterRow()) {
      throw new IncompatibleFilterException(
          "A filter that judges whole rows cannot be used with setBatch; drop one of them");
    }
    return filter;
  }

  /** Returns a copy in which each match of a regular expression has a deadline. */
  public static Filter fresh(Filter filter, Supplier<Deadline> deadlines) throws IOException {
    return TimedRegex.limit(fresh(filter, 1), deadlines);
  }

  private static Filter fresh(Filter filter, int depth) throws IOException {
    if (depth > MAX_DEPTH) {
      throw new DoNotRetryIOException(
          "Filters nest at most " + MAX_DEPTH + " deep. Put them side by side in one FilterList.");
    }
    // These three would look their members up by name.
    Class<?> type = filter.getClass();
    if (type == FilterList.class) {
      FilterList list = (FilterList) filter;
      List<Filter> members = new ArrayList<>(list.size());
      for (Filter member : list.getFilters()) {
        members.add(fresh(member, depth + 1));
      }
      return new FilterList(list.getOperator(), members);
    }
    if (type == SkipFilter.class) {
      return new SkipFilter(fresh(((SkipFilter) filter).getFilter(), depth + 1));
    }
    if (type == WhileMatchFilter.class) {
      return new WhileMatchFilter(fresh(((WhileMatchFilter) filter).getFilter(), depth + 1));
    }
    if (type == FuzzyRowFilter.class) {
      return FuzzyRows.copyOf((FuzzyRowFilter) filter);
    }
    Method parser = PARSERS.get(type);
    if (parser.getDeclaringClass() == Filter.class) {
      throw new DoNotRetryIOException(
          "Each read runs on a copy of its filter, so %s needs toByteArray() and a public static parseFrom(byte[])"
              .formatted(type.getName()));
    }
    try {
      return CellBoundsGuard.confine(
          (Filter) requireNonNull(parser.invoke(null, (Object) filter.toByteArray())));
    } catch (ReflectiveOperationException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      throw new DoNotRetryIOException(
          type.getName() + ".parseFrom cannot read what toByteArray wrote: " + cause, cause);
    }
  }

  /** Returns a filter's unchecked exception as HBase's client reports it, after its retries. */
  static IOException failure(Filter filter, RuntimeException e) {
    if (e instanceof TimedRegex.Stopped stopped) {
      return stopped.reason();
    }
    return new RetriesExhaustedException(
        "A read with a " + filter.getClass().getName() + " failed: " + e, new IOException(e));
  }
}
