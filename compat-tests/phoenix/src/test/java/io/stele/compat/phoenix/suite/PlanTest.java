package io.stele.compat.phoenix.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
  void eachExclusionNamesAMethodThatRunsOrAClassThatDoesNot() throws IOException {
    List<String> classes = Plan.classes().stream().map(Plan::classOf).toList();
    for (Plan.Glob glob : Plan.read().exclusions()) {
      String type = Plan.classOf(glob.text());
      if (type.equals(glob.text()) && !type.startsWith("*")) {
        assertThat(classes).doesNotContain(Plan.load(type).getName().replace(Plan.PACKAGE, ""));
      } else if (!type.startsWith("*")) {
        assertThat(classes).contains(type);
        assertThat(Plan.load(type).getMethods())
            .as(glob.text())
            .anyMatch(
                method ->
                    new Plan.Glob(glob.text().replaceFirst("\\[.*", ""))
                        .matches(type + "." + method.getName()));
      }
    }
  }

  @Test
  void theLongRunHasAllClassesOfTheDefaultOne() throws IOException {
    assertThat(Plan.classes().stream().map(Plan::classOf))
        .containsAll(Plan.selection().stream().map(Plan::classOf).toList());
  }
}
