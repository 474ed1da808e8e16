package io.stele.engine;

/** A change stream lacks what comes next: it has expired, or the stream could not carry it. */
public final class StreamGapException extends StoreException {
  private static final long serialVersionUID = 1;

  private final String reason;
  private final String resumeToken;

  public StreamGapException(String table, String cause, String resumeToken) {
    super(
        "The change stream of '%s' has a gap: %s. Bring your copy level with the table, then go on from token %s"
            .formatted(table, cause, resumeToken));
    reason = cause;
    this.resumeToken = resumeToken;
  }

  /** Returns the token from which reading goes on past the gap. */
  public String resumeToken() {
    return resumeToken;
  }

  /** Returns why changes are missing. */
  public String reason() {
    return reason;
  }
}
