package io.stele.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Draws a report's ratios as SVG bars, on a logarithmic scale from 1/8 to 64. */
final class Chart {
  private static final List<String> COLOURS = List.of("#1f77b4", "#ff7f0e", "#7f7f7f", "#2ca02c");
  private static final int PARITY_X = 460;
  private static final int DOUBLING = 60;
  private static final int BAR = 13;

  private Chart() {}

  static String svg(Report report) {
    StringBuilder bars = new StringBuilder();
    int y = 30;
    for (Workload workload : report.trials().keySet()) {
      bars.append(text(8, y + BAR - 2, workload.title()));
      for (int i = 1; i < report.contenders().size(); i++) {
        Optional<Trial> other = report.of(workload, report.contenders().get(i));
        if (other.isPresent()) {
          double ratio = Report.median(Report.divide(report.own(workload), other.get().rates()));
          int end =
              PARITY_X
                  + (int)
                      Math.round(
                          DOUBLING * Math.max(-3, Math.min(6, Math.log(ratio) / Math.log(2))));
          bars.append(
              "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>\n"
                  .formatted(
                      Math.min(end, PARITY_X),
                      y,
                      Math.abs(end - PARITY_X),
                      BAR - 1,
                      COLOURS.get(i - 1)));
          bars.append(
              text(
                  Math.max(end, PARITY_X) + 5,
                  y + BAR - 2,
                  String.format(Locale.ROOT, "%.2f× %s", ratio, other.get().contender().name())));
          y += BAR;
        }
      }
      y += BAR;
    }
    return """
    <svg xmlns='http://www.w3.org/2000/svg' width='940' height='%d' font-family='sans-serif' font-size='12'>
    <rect width='100%%' height='100%%' fill='white'/>
    %s%s<path d='M%d 24V%d' stroke='black'/>
    </svg>
    """
        .formatted(
            y,
            text(8, 16, "Stele's rate as a multiple of each peer's, on a logarithmic scale"),
            bars,
            PARITY_X,
            y);
  }

  private static String text(int x, int y, String words) {
    return "<text x='%d' y='%d'>%s</text>\n".formatted(x, y, words);
  }
}
