// The labels that launchers put before each line: "3: " from srun -l, "node7: " from pdsh and
// clush,
// "[1,3]<stdout>:" from Open MPI's --tag-output, and "[3] " from MPICH's -l.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wattmark {

struct LabelledLine {
  std::string_view label;  ///< A task's number or a host's name. Empty if there is none.
  std::string_view rest;
};

/// Many lines of other kinds look labelled, such as "note: ...". The caller must judge by the rest.
LabelledLine split_label(std::string_view line);

bool is_task_number(std::string_view label);

struct TaskOutput {
  std::string host;  ///< Empty unless the labels name hosts.
  std::string text;
};

/// The output of each task whose lines, without their labels, are `wanted`, and last all other
/// lines. If only one task's are, the other lines stay in place, since they may say why it failed.
std::vector<TaskOutput> split_by_task(std::string_view text, bool (*wanted)(std::string_view));

}  // namespace wattmark
