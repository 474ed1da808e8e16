package io.stele.compat.phoenix.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stele.compat.phoenix.suite.Plan.Glob;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class PlanTest {
  @Test
  void anExclusionCoversWhatIsBelowItAndNoLongerName() {
    Plan plan = new Plan(List.of("index.AIT.one  why", "BIT  why", "*[*OMID*  why"));
    assertThat(List.of("index.AIT.one", "index.AIT.one[x=1]", "BIT.any", "CIT.two[OMID,1]"))
        .allMatch(name -> plan.exclusionOf(name).isPresent());
    assertThat(List.of("index.AIT.oneMore", "AIT.one", "BIT2.any", "CIT.twoOMID[1]"))
        .noneMatch(name -> plan.exclusionOf(name).isPresent());
  }

  @Test
  void anExclusionNeedsAReason() {
    assertThatThrownBy(() -> new Plan(List.of("AIT.one"))).hasMessageContaining("no reason");
  }

  @Test
  void anExcludedClassExistsAndIsNotListed() throws IOException {
    List<String> excluded =
        Plan.read().exclusions().stream().filter(Glob::namesClass).map(Glob::text).toList();
    assertThat(excluded).allSatisfy(name -> assertThat(Plan.load(name)).isPublic());
    assertThat(Plan.classes().stream().map(Plan::classOf)).doesNotContainAnyElementsOf(excluded);
  }

  @Test
  void theLongRunHasAllClassesOfTheDefaultOne() throws IOException {
    assertThat(Plan.classes().stream().map(Plan::classOf))
        .containsAll(Plan.selection().stream().map(Plan::classOf).toList());
  }
}
